"""Episodes of pictures, and the embedding through which the default distance sees them."""

import math

import numpy as np

SMALLEST_SIDE = 8  # above the 7 of MiniGrid's symbolic view
LARGEST_SIDE = 96  # after shrinking
_MOST_CHANNELS = 16  # room for a stack of four colour frames
_FREQUENCIES = 12  # along each side
_BLOCK = 2**22  # values at a time


def is_frame(shape: tuple[int, ...]) -> bool:
    """Whether a state of this shape is a picture: (H, W), (H, W, C) or (C, H, W)."""
    if len(shape) not in (2, 3):
        return False
    sides = shape[1:] if _is_channel_first(shape) else shape[:2]
    return min(sides) >= SMALLEST_SIDE and math.prod(shape) <= _MOST_CHANNELS * math.prod(sides)


def _is_channel_first(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[0] < shape[2]


def channels_last(frames: np.ndarray) -> np.ndarray:
    """(T, H, W, C), without a copy."""
    if _is_channel_first(frames.shape[1:]):
        return np.moveaxis(frames, 1, 3)
    return frames if frames.ndim == 4 else frames[..., None]


def shrunk(frames: np.ndarray) -> np.ndarray:
    """(T, h, w, C) means over squares of pixels, with no side above LARGEST_SIDE."""
    frames = channels_last(frames)
    for axis in (1, 2):
        if (factor := math.ceil(frames.shape[axis] / LARGEST_SIDE)) > 1:
            lines = np.moveaxis(frames, axis, 0)
            stop = len(lines) // factor * factor
            total = lines[0:stop:factor].astype(np.float32)
            for k in range(1, factor):
                total += lines[k:stop:factor]
            total /= factor
            if frames.dtype == np.uint8:
                total = np.rint(total, out=total).astype(np.uint8)
            frames = np.moveaxis(total, 0, axis)
    return frames


def embedded(frames: np.ndarray) -> np.ndarray:
    """(T, features) float32: the lowest cosine frequencies of each channel.

    Pixel by pixel, a sprite is as far from the next cell as from the far corner. Dividing by the
    frequency makes the gap grow with how far things moved, as a transport distance does.
    """
    rows = max(1, _BLOCK // frames[0].size)
    return np.concatenate(
        [_spectra(shrunk(frames[k : k + rows])) for k in range(0, len(frames), rows)]
    )


def _spectra(frames: np.ndarray) -> np.ndarray:
    planes = np.moveaxis(frames, 3, 1).astype(np.float32, order="C")
    spectra = _cosines(planes.shape[2]) @ planes @ _cosines(planes.shape[3]).T
    frequencies = np.hypot(*np.indices(spectra.shape[2:], np.float32))
    return (spectra / np.maximum(frequencies, 1)).reshape(len(frames), -1)


def _cosines(side: int) -> np.ndarray:
    """(_FREQUENCIES, side), with zeros for those that so few pixels cannot show."""
    numbers = np.arange(_FREQUENCIES)[:, None]
    waves = np.cos(np.pi * numbers * (np.arange(side) + 0.5) / side) * (numbers < side)
    return (waves * np.where(numbers, math.sqrt(2), 1) / side).astype(np.float32)

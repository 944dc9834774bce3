"""Independent random streams, so that no result depends on what else is run."""

import zlib

import numpy as np


def stream(seed: int, *purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, *(zlib.crc32(word.encode()) for word in purpose)])


def derived_seed(seed: int, *purpose: str) -> int:
    return int(stream(seed, *purpose).integers(2**31))

"""The cheetah's gaits: their contacts with the floor, and a video."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from temporal_vendi import atomic_write
from tvs_experiments.ddm.figures import METHODS, look_of
from tvs_experiments.shared.style import COLOURS, WALL, footnote, new_figure

_VIEW, _MARKS = 1.1, 0.5  # metres to each side of the torso, and between the floor's marks


def contacts(table: pd.DataFrame) -> Figure:
    groups = table.groupby("method", sort=False)
    figure = new_figure(2.9 * len(groups) + 0.4, 3.4)
    axes = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
    for ax, (method, rows) in zip(axes, groups, strict=True):
        for learners, fill in ((rows[rows.earns], "full"), (rows[~rows.earns], "none")):
            feet = 100 * learners["back foot"], 100 * learners["front foot"]
            ax.plot(*feet, **look_of(method), markersize=5, fillstyle=fill)
        new = rows[rows.is_new]
        feet = 100 * new["back foot"], 100 * new["front foot"]
        ax.plot(*feet, "o", color="black", markersize=11, fillstyle="none", markeredgewidth=0.6)
        title = f"{METHODS[method]}: {len(new)} new"
        ax.set(title=title, xlabel="back foot on the floor (% of time)")
    axes[0].set(ylabel="front foot on the floor (% of time)", xlim=(-4, 104), ylim=(-4, 104))
    footnote(
        figure,
        f"A mark for each learner of {table.seed.nunique()} seeds. Hollow ones earn under 90% of "
        "the independent learners' mean. A ring marks a new gait.",
    )
    return figure


def video(scenes: list[dict[str, Any]], path: str) -> None:
    """A GIF in real time, with a row for each method. A part on the floor is coloured."""
    rows = len({scene["method"] for scene in scenes})
    figure = Figure((2.1 * len(scenes) / rows, 1.65 * rows), dpi=90, layout="constrained")
    canvas: Any = FigureCanvasAgg(figure)
    drawn = []
    for ax, scene in zip(figure.subplots(rows, len(scenes) // rows).flat, scenes, strict=True):
        ax.set(xlim=(-_VIEW, _VIEW), ylim=(-0.15, 1.35), aspect="equal")
        ax.set_title(f"{METHODS[scene['method']]}, return {scene['return']:.0f}")
        ax.set_axis_off()
        ax.axhspan(-0.15, 0, color=WALL)
        (marks,) = ax.plot([], [], "|", color="0.3", markersize=7)
        drawn.append((ax.add_collection(LineCollection([], lw=5, capstyle="round")), marks))
    canvas.draw()
    background, stills = canvas.copy_from_bbox(figure.bbox), []
    for step in range(len(scenes[0]["limbs"])):
        canvas.restore_region(background)
        for (body, marks), scene in zip(drawn, scenes, strict=True):
            limbs = scene["limbs"][step]
            middle = limbs[0, :, 0].mean()
            colours = np.where(scene["touching"][step], COLOURS[1], "#444444")
            body.set(segments=limbs - [middle, 0], color=colours.tolist())
            places = np.arange(-_VIEW, _VIEW + _MARKS, _MARKS) - middle % _MARKS
            marks.set_data(places, np.full(len(places), -0.075))
            figure.draw_artist(marks)
            figure.draw_artist(body)
        still = Image.fromarray(np.array(canvas.buffer_rgba())[..., :3])
        stills.append(still.quantize(32, Image.Quantize.FASTOCTREE))
    options = {"save_all": True, "loop": 0, "duration": round(1000 * scenes[0]["seconds"])}
    with atomic_write(Path(path)) as file:
        stills[0].save(file, "GIF", append_images=stills[1:], **options)

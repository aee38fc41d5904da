"""A matplotlib figure as plain data, read from its artists without drawing it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import collections, patches, ticker
from matplotlib.axes import Axes
from matplotlib.category import StrCategoryFormatter
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text

MAX_POINTS = 400_000  # in a figure: 6.4 MB
MAX_MARKS = 2000
MAX_PANELS = 50
MAX_TEXTS = 100  # in a panel, and ticks on an axis
MAX_CHARACTERS = 200

# A kind and its points, in data coordinates. "points", "line", "steps" and "area" have a row for
# each vertex; "segments" and "bars" have two for each item: its ends, or its base and far corners.
Mark = tuple[str, np.ndarray]
RELABELLING = (
    ticker.FixedFormatter,
    ticker.FuncFormatter,
    ticker.PercentFormatter,
    StrCategoryFormatter,
)


def describe(figure: Figure) -> dict[str, Any]:
    """`partial` is set on a panel that shows more than its description holds."""
    every: list[Any] = [axes for outer in figure.axes for axes in (outer, *outer.child_axes)]
    shown = [axes for axes in every if axes.get_visible() and axes.get_label() != "<colorbar>"]
    panels, marks = [], []
    for axes in shown[:MAX_PANELS]:
        panel = _panel(axes, shown[:MAX_PANELS])
        panel["partial"] = axes.name != "rectilinear" or len(shown) > MAX_PANELS
        for mark in _marks(axes) if axes.name == "rectilinear" else ():
            if mark is None:
                panel["partial"] = True
            else:
                marks.append((panel, *mark))
        panels.append(panel)
    room = MAX_POINTS
    # Smallest first, so that a thousand sampled curves do not crowd out the data beneath them.
    for count, (panel, kind, xy) in enumerate(sorted(marks, key=lambda mark: len(mark[2]))):
        room -= len(xy)
        if room < 0 or count >= MAX_MARKS:
            panel["partial"] = True
        else:
            panel["marks"].append({"kind": kind, "xy": np.array(xy)})
    return {"panels": panels}


def _panel(axes: Axes, others: list[Axes]) -> dict[str, Any]:
    legends = [child for child in axes.get_children() if isinstance(child, Legend)]
    legends += axes.figure.legends
    return {
        "frame": next(at for at, other in enumerate(others) if _are_twins(axes, other)),
        "x": _axis(axes, "x", others),
        "y": _axis(axes, "y", others),
        "titles": _words([axes.get_title(side) for side in ("left", "center", "right")]),
        "legend": _words([text.get_text() for legend in legends for text in legend.get_texts()]),
        "texts": _words([text.get_text() for text in axes.texts if text.get_visible()]),
        "marks": [],
    }


def _are_twins(one: Axes, other: Axes) -> bool:
    shared = one.get_shared_x_axes().joined(one, other) or one.get_shared_y_axes().joined(
        one, other
    )
    places = [axes.get_position(original=True).bounds for axes in (one, other)]
    return one is other or (shared and places[0] == places[1] and one.figure is other.figure)


def _words(texts: list[str]) -> list[str]:
    return [str(text)[:MAX_CHARACTERS] for text in texts if text.strip()][:MAX_TEXTS]


def _axis(axes: Axes, name: str, others: list[Axes]) -> dict[str, Any]:
    axis = getattr(axes, f"{name}axis")
    limits = [float(limit) for limit in axis.get_view_interval()]
    kin = [getattr(other, f"{name}axis") for other in others if _share_label(axes, other, name)]
    common = getattr(axes.figure, f"get_sup{name}label")()
    labels = _words([*(each.get_label_text() for each in (axis, *kin)), common])
    ticks: list[list[Any]] = []
    if isinstance(formatter := axis.get_major_formatter(), RELABELLING):
        places = [float(place) for place in axis.get_majorticklocs()[:MAX_TEXTS]]
        texts = formatter.format_ticks(places)
        ticks = [[at, str(text)[:MAX_CHARACTERS]] for at, text in zip(places, texts, strict=True)]
    return {"label": [*labels, ""][0], "scale": axis.get_scale(), "limits": limits, "ticks": ticks}


def _share_label(one: Axes, other: Axes, name: str) -> bool:
    """Panels in a column need one x label if they have one range; so do those in a row, for y."""
    if getattr(one, f"get_shared_{name}_axes")().joined(one, other):
        return True
    places = [getattr(axes.get_position(True), f"interval{name}") for axes in (one, other)]
    ranges = [getattr(axes.viewLim, f"interval{name}") for axes in (one, other)]
    is_in_line = np.allclose(places[0], places[1], atol=0.02) and not _are_twins(one, other)
    return is_in_line and np.allclose(ranges[0], ranges[1], rtol=0, atol=0.1 * np.ptp(ranges[0]))


def _marks(axes: Axes) -> Iterator[Mark | None]:
    """None for what cannot be described, such as an image."""
    bars = [group for group in axes.containers if isinstance(group, BarContainer)]
    in_groups = {bar for group in bars for bar in group}
    for group in bars:
        corners = [bar.get_bbox().get_points() for bar in group if bar.axes and _is_shown(bar)]
        yield "bars", np.reshape(corners, (-1, 2)).astype(float)
    for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.texts, *axes.images):
        if artist not in in_groups and _is_shown(artist):
            try:
                yield from _marks_of(artist, axes)
            except (TypeError, ValueError):  # data that matplotlib could not have drawn either
                yield None


def _is_shown(artist: Any) -> bool:
    return artist.get_visible() and bool(np.any(artist.get_alpha() != 0))


def _marks_of(artist: Any, axes: Axes) -> Iterator[Mark | None]:
    def placed(vertices: Any, transform: Any = None) -> np.ndarray:
        xy: np.ndarray = np.ma.filled(np.ma.asarray(vertices, dtype=float), np.nan).reshape(-1, 2)
        return ((transform or artist.get_transform()) - axes.transData).transform(xy)

    match artist:
        case Line2D():
            is_stroked = artist.get_linestyle() != "None" and artist.get_linewidth() > 0
            if is_stroked or artist.get_marker() not in ("None", "none", "", " ", None):
                yield "line" if is_stroked else "points", placed(artist.get_xydata())
            if is_stroked and artist.get_drawstyle() != "default":
                yield "steps", placed(artist.get_path().vertices)
        case collections.PathCollection():
            yield "points", placed(artist.get_offsets(), artist.get_offset_transform())
        case collections.LineCollection():
            lines = [np.asarray(path.vertices) for path in artist.get_paths()]
            yield "segments", placed([line for line in lines if len(line) == 2])
            yield from (("line", placed(line)) for line in lines if len(line) > 2)
        case collections.PolyCollection() if np.size(artist.get_offsets()) <= 2:
            yield from (("area", placed(path.vertices)) for path in artist.get_paths())
        case patches.Polygon() | patches.StepPatch() | patches.Rectangle():
            yield "area", placed(artist.get_path().vertices)
        case Annotation() if artist.arrow_patch and artist.xycoords == artist.anncoords == "data":
            yield "segments", placed([artist.xy, artist.xyann], axes.transData)
        case Text() | patches.Patch():
            pass
        case _:
            yield None

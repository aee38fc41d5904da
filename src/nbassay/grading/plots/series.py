"""What a panel may be asked to show: the common ground, points, intervals and words."""

from typing import Any

import numpy as np

from nbassay.grading.plots.axes import Reading, mentions
from nbassay.grading.plots.panels import Panel


class Series:
    name: str
    # Values along each axis, for telling whether the limits show them; empty where any will do.
    x: np.ndarray = np.empty(0)
    y: np.ndarray = np.empty(0)
    either_way = False  # whether it may lie on its side

    def is_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        raise NotImplementedError

    def may_be_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        """Whether the panel may show it in a way that only a person can judge."""
        return False


def columns(name: str, *values: Any) -> list[np.ndarray]:
    """An author's arguments as flat arrays of one length, less the rows that cannot be drawn."""
    table = np.array(np.broadcast_arrays(*(np.asarray(v, dtype=float).ravel() for v in values)))
    table = table[:, np.isfinite(table).all(axis=0)]
    if not table.size:
        raise ValueError(f"The series {name!r} has no finite values to look for.")
    return list(table)


def covers(xy: np.ndarray, x: np.ndarray, y: np.ndarray, dx: np.ndarray, dy: np.ndarray) -> bool:
    """Whether `xy`, sorted by x, has a point within the slack of each (x, y)."""
    starts, stops = np.searchsorted(xy[:, 0], [x - dx, np.nextafter(x + dx, np.inf)])
    return bool((starts < stops).all()) and all(
        (np.abs(xy[start:stop, 1] - value) <= slack).any()
        for start, stop, value, slack in zip(starts, stops, y, dy, strict=True)
    )


class Points(Series):
    """With `x=None`, the values at any positions."""

    def __init__(self, x: Any, y: Any, name: str):
        self.name, self.either_way = name, x is None
        if x is None:
            (self.y,) = columns(name, y)
        else:
            self.x, self.y = columns(name, x, y)

    def is_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        heights, dy = y.draw(self.y), y.slack(self.y)
        if self.either_way:
            return _has_values(panel, heights, dy)
        places = x.draw(self.x)
        drawn = np.isfinite(places) & np.isfinite(heights)  # zero has no logarithm
        wanted = (each[drawn] for each in (places, heights, x.slack(self.x), dy))
        return bool(drawn.mean() > 0.5) and covers(panel.cloud, *wanted)


def _has_values(panel: Panel, values: np.ndarray, slack: np.ndarray) -> bool:
    """Only marks made of these values count: a dense line passes through every height."""
    order = np.argsort(values)
    values, slack = values[order], slack[order]
    found = np.zeros(len(values), dtype=bool)
    for xy in panel.tips:
        if len(xy) <= len(values):
            heights = np.sort(xy[:, 1])
            if (_distance(heights, values) <= np.interp(heights, values, slack)).all():
                found |= _distance(values, heights) <= slack
    return bool(found.all())


def _distance(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """From each value to the nearest of the ordered ones."""
    above = np.searchsorted(ordered, values)
    sides = ordered[np.clip([above - 1, above], 0, len(ordered) - 1)]
    return np.abs(sides - values).min(axis=0)


class Interval(Series):
    def __init__(self, x: float, low: float, high: float, name: str):
        self.name = name
        self.x, self.y = columns(name, x, [low, high])

    def is_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        place, ends, dy = x.draw(self.x)[0], y.draw(self.y), y.slack(self.y)
        # Two intervals at one x are often set side by side, so that both can be seen.
        dx = max(x.slack(self.x)[0], 0.03 * np.ptp(panel.x.limits))
        for xy in (*panel.of_kind("segments", "points", "bars"), *panel.lines):
            if len(xy) <= 20:  # among many points, two would lie there by chance
                heights = np.sort(xy[np.abs(xy[:, 0] - place) <= dx, 1])
                if len(heights) and (_distance(ends, heights) <= dy).all():
                    return True
        spanning = (xy for xy in (*panel.edges, *panel.lines) if xy[0, 0] <= place <= xy[-1, 0])
        heights = np.sort([np.interp(place, *xy.T) for xy in spanning])
        return len(heights) > 1 and bool((_distance(ends, heights) <= dy).all())


class Words(Series):
    """One of these words, in an annotation, the legend or the title."""

    def __init__(self, words: list[str], name: str):
        self.words, self.name = tuple(words), name

    def is_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        texts = (*panel.texts, *panel.legend, *panel.titles)
        return any(mentions(text, self.words) for text in texts)

    def may_be_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        return bool(panel.texts or (panel.legend and panel.of_kind("area")))

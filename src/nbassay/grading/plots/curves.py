"""Functions of x, which students may draw on any grid."""

from typing import Any

import numpy as np

from nbassay.grading.plots.axes import Reading
from nbassay.grading.plots.panels import Panel
from nbassay.grading.plots.series import Series, columns

LEAST_COVERED = 0.9  # of the range of x
COARSEST = 0.05  # how far a coarse grid may cut corners, as a share of the curve's height


class Curve(Series):
    def __init__(self, x: Any, y: Any, name: str):
        self.name = name
        places, heights = columns(name, x, y)
        self.x, first = np.unique(places, return_index=True)
        self.y = heights[first]
        if len(self.x) < 2:
            raise ValueError(f"The curve {name!r} needs at least two values of x.")

    def is_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        return self.is_among(panel.lines, x, y)

    def is_among(self, lines: list[np.ndarray], x: Reading, y: Reading) -> bool:
        """Several lines may each draw a stretch of it."""
        curve = np.array([x.draw(self.x), y.draw(self.y), y.slack(self.y)])
        places, heights, slack = curve[:, np.isfinite(curve).all(axis=0)]
        if len(places) < 2:
            return False
        slack = slack + _bend(places, heights)
        samples = np.linspace(places[0], places[-1], 200)
        covered = np.zeros(len(samples), dtype=bool)
        for line in lines:
            if _follows(line, places, heights, slack):
                covered |= (line[0, 0] <= samples) & (samples <= line[-1, 0])
        return bool(covered.mean() >= LEAST_COVERED)


def _bend(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A bound on the error of interpolating beside each point."""
    if len(x) < 3:
        return np.zeros(len(x))
    chord = y[:-2] + (y[2:] - y[:-2]) * (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    return np.pad(np.abs(y[1:-1] - chord), 1, mode="edge")


def _follows(line: np.ndarray, x: np.ndarray, y: np.ndarray, slack: np.ndarray) -> bool:
    start, stop = max(line[0, 0], x[0]), min(line[-1, 0], x[-1])
    if start >= stop:
        return False
    knots, heights = line[(start <= line[:, 0]) & (line[:, 0] <= stop)].T
    if (np.abs(heights - np.interp(knots, x, y)) > np.interp(knots, x, slack)).any():
        return False
    # Between its vertices, the line may leave the curve only as far as its grid forces it to.
    knots = np.concatenate([[start], knots, [stop]])
    within = (start <= x) & (x <= stop)
    chords = np.interp(x[within], knots, np.interp(knots, x, y))
    forced = np.abs(chords - y[within]).max(initial=0)
    strayed = np.abs(np.interp(x[within], *line.T) - y[within]) - slack[within]
    return bool(forced <= COARSEST * np.ptp(y) + slack.max() and (strayed <= 2 * forced).all())


class Band(Series):
    def __init__(self, x: Any, low: Any, high: Any, name: str):
        self.name = name
        self.low, self.high = Curve(x, low, name), Curve(x, high, name)
        self.x, self.y = self.low.x, np.concatenate([self.low.y, self.high.y])

    def is_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        lines = [*panel.edges, *panel.lines]
        return self.low.is_among(lines, x, y) and self.high.is_among(lines, x, y)


class Curves(Series):
    """At least `least` different rows of a matrix, each a function of x."""

    def __init__(self, x: Any, rows: Any, name: str, least: int = 2):
        self.name, self.least = name, least
        (self.x,) = columns(name, x)
        self.rows = np.asarray(rows, dtype=float).reshape(-1, len(self.x))
        self.y = self.rows[0]

    def is_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        probes = np.linspace(0, len(self.x) - 1, 12).astype(int)[1:-1]
        places, heights = x.draw(self.x[probes]), y.draw(self.rows[:, probes])
        reach = COARSEST * np.ptp(heights) + y.slack(self.y).max()
        found = set()
        for line in panel.lines:
            distances = np.abs(heights - np.interp(places, *line.T)).max(axis=1)
            nearest = [row for row in np.argsort(distances)[:3] if distances[row] <= reach]
            for row in (row for row in nearest if row not in found):
                if Curve(self.x, self.rows[row], self.name).is_among([line], x, y):
                    found.add(row)
                    break
            if len(found) >= self.least:
                return True
        return False

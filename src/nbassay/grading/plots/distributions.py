"""Pictures of a sample, in which students choose the bins or the plotting positions."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np

from nbassay.grading.plots.axes import Reading
from nbassay.grading.plots.panels import Panel
from nbassay.grading.plots.series import Series, columns

LEAST_BINNED = 0.75  # of the values: a range may leave out the far ones
FEWEST_BINS = 3
MOST_SIDE_BY_SIDE = 5

Bins = tuple[np.ndarray, np.ndarray]  # edges and heights


class Histogram(Series):
    either_way = True

    def __init__(self, values: Any, name: str):
        self.name, self.x = name, np.sort(columns(name, values)[0])

    def is_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        values, slack = x.draw(self.x), x.slack(self.x)
        return any(_counts(values, slack, *bins) for bins in _bins(panel))

    def may_be_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        """A density, box, violin or running total: anything else of the sample's extent."""
        if not panel.marks or any(np.diff(heights).min() < 0 for _, heights in _bins(panel)):
            return False
        values = x.draw(self.x)
        spread = np.ptp(values)
        around = [xy[:, 0] for _, xy in panel.marks]
        low, high = min(map(np.min, around)), max(map(np.max, around))
        return bool(low < np.median(values) < high and 0.05 * spread < high - low < 3 * spread)


def _counts(values: np.ndarray, slack: np.ndarray, edges: np.ndarray, heights: np.ndarray) -> bool:
    """Compares running totals, so that a value on an edge may fall on either side of it."""
    if not np.isfinite(values).all():
        return False
    margin = np.minimum(np.interp(edges, values, slack), 0.25 * np.diff(edges).min())
    fewest, most = np.searchsorted(values, [edges - margin, edges + margin])
    first, last = np.searchsorted(values, edges[[0, -1]] + margin[[0, -1]] * [-1e-3, 1e-3])
    if last - first < LEAST_BINNED * len(values):
        return False
    for shares in (heights, heights * np.diff(edges)):  # counts, or a density
        totals = first + (last - first) * np.cumsum([0, *shares]) / shares.sum()
        if ((fewest - 0.01 <= totals) & (totals <= most + 0.01)).all():
            return True
    return False


def _bins(panel: Panel) -> Iterator[Bins]:
    bars = (bins for xy in panel.of_kind("bars") for bins in _bins_of_bars(xy))
    steps = (bins for xy in panel.of_kind("area", "steps") for bins in _bins_of_outline(xy))
    for edges, heights in (*bars, *steps):
        if len(heights) >= FEWEST_BINS and (np.diff(edges) > 0).all() and heights.sum() > 0:
            yield edges, heights


def _bins_of_bars(corners: np.ndarray) -> Iterator[Bins]:
    order = np.argsort(corners[::2, 0])
    (left, base), (right, top) = corners[::2][order].T, corners[1::2][order].T
    if len(left) < FEWEST_BINS:
        return
    yield np.append(left, right[-1]), top - base
    # Narrow bars may be centred in their bins, on their left edges, or beside other samples' bars.
    step, width = np.median(np.diff(left)), np.median(right - left)
    centres = (left + right) / 2
    edges = np.append(centres, centres[-1] + step) - step / 2
    beside = np.arange(1 - MOST_SIDE_BY_SIDE, MOST_SIDE_BY_SIDE) * width / 2
    for shift in (step / 2, *beside[np.abs(beside) + width / 2 <= step / 2 * 1.001]):
        yield edges + shift, top - base


def _bins_of_outline(xy: np.ndarray) -> Iterator[Bins]:
    """A bin is a level stretch of the outline; a filled outline also runs back along its base."""
    dx, dy = np.diff(xy, axis=0).T
    if ((dx != 0) & (dy != 0)).sum() > 1:  # one slant may close it
        return
    edges = np.unique(xy[:, 0])
    heights = np.zeros(len(edges) - 1)
    level = np.flatnonzero((dx != 0) & (dy == 0))
    starts, stops = np.searchsorted(edges, np.sort([xy[level, 0], xy[level + 1, 0]], axis=0))
    one_bin = stops - starts == 1
    np.maximum.at(heights, starts[one_bin], xy[level[one_bin], 1])
    for at, start, stop in zip(level[~one_bin], starts[~one_bin], stops[~one_bin], strict=True):
        heights[start:stop] = np.maximum(heights[start:stop], xy[at, 1])
    yield edges, heights


class Quantiles(Series):
    """A normal Q-Q plot: the sorted values against normal scores, by any convention."""

    either_way = True

    def __init__(self, values: Any, name: str):
        self.name, self.y = name, np.sort(columns(name, values)[0])
        shares = (np.arange(len(self.y)) + 0.5) / len(self.y)
        self.scores = np.array([NormalDist().inv_cdf(share) for share in shares])

    def is_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        values, slack = y.draw(self.y), y.slack(self.y)
        return any((np.abs(drawn - values) <= slack).all() for drawn in self._samples(panel))

    def may_be_in(self, panel: Panel, x: Reading, y: Reading) -> bool:
        """Standardised again, as `fit=True` does in statsmodels."""
        standard = (self.y - self.y.mean()) / self.y.std()
        return any(np.allclose(drawn, standard, rtol=0.05) for drawn in self._samples(panel))

    def _samples(self, panel: Panel) -> Iterator[np.ndarray]:
        for xy in panel.of_kind("points", "line"):
            if len(xy) == len(self.y):
                places, heights = xy[np.argsort(xy[:, 0])].T
                # Evenly spaced places also correlate well, but better with the ranks.
                normal, even = np.corrcoef([places, self.scores, np.arange(len(xy))])[0, 1:]
                if normal > max(0.995, even):
                    yield heights

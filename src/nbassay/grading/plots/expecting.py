"""Finds the panel that comes nearest to what a test asks for, and gives the verdict on it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from nbassay.files import digest
from nbassay.grading.plots.axes import Axis, Fault, Reading, readings
from nbassay.grading.plots.panels import DrawnAxis, Panel, read_panels
from nbassay.grading.plots.series import Series
from nbassay.grading.verdicts import Undecided, Wrong

EXCHANGED = Fault("The horizontal and vertical axes are exchanged.")
NO_LEGEND = Fault("The plot needs a legend that tells its series apart.")
NO_FIGURE = "No matplotlib figure was drawn for this part."


def expect_plot(
    figures: list[Any],
    *series: Series,
    x: Axis | None = None,
    y: Axis | None = None,
    legend: bool = False,
    rel: float = 1e-3,
) -> None:
    """Passes if one panel shows every series on such axes. Raises Wrong or Undecided if not."""
    if not series:
        raise ValueError("expect_plot needs at least one series to look for.")
    panels = read_panels(figures)
    if not panels:
        raise Wrong(NO_FIGURE, NO_FIGURE)
    frames = defaultdict(list)
    for panel in panels:
        frames[panel.frame].append(panel)
    request = Request(series, x, y, legend, rel)
    with np.errstate(all="ignore"):  # students draw zeros, and logarithms are tried on them
        faults = min(map(request.faults_of, frames.values()), key=_gravity)
        if certain := [fault.message for fault in faults if fault.is_certain]:
            is_absent = any(fault.is_absence for fault in faults)
            raise Wrong(" ".join(certain), [*certain, _drawn(panels) if is_absent else ""])
    if faults:
        raise Undecided(" ".join(fault.message for fault in faults))


@dataclass(frozen=True)
class Request:
    series: tuple[Series, ...]
    x: Axis | None
    y: Axis | None
    legend: bool
    rel: float

    def faults_of(self, twins: list[Panel]) -> list[Fault]:
        faults = []
        for series in self.series:
            faults += min((self._faults_in(panel, series) for panel in twins), key=_gravity)
        has_key = any(panel.legend or panel.texts for panel in twins)
        if self.legend and not has_key and not any(fault.is_absence for fault in faults):
            faults.append(NO_LEGEND)
        return list(dict.fromkeys(faults))

    def _faults_in(self, panel: Panel, series: Series) -> list[Fault]:
        ways = sorted(self._ways(panel, series), key=lambda way: _gravity(way[-1]))
        for view, x, y, faults in ways:
            if series.is_in(view, x, y):
                return faults + _hidden(series, view, x, y)
        # A hunch counts only where the labels bear it out.
        likely = (way[:-1] for way in ways if not any(fault.is_certain for fault in way[-1]))
        if panel.partial or any(series.may_be_in(*way) for way in likely):
            return [Fault(f"Does the plot show {series.name}?", is_certain=False, is_absence=True)]
        return [Fault(f"The plot does not show {series.name}, as asked.", is_absence=True)]

    def _ways(
        self, panel: Panel, series: Series
    ) -> Iterator[tuple[Panel, Reading, Reading, list[Fault]]]:
        """Each way to read the panel, with the faults that it has if the series is found so."""
        names = "horizontal", "vertical"
        for view, (across, up) in ((panel, names), (panel.transposed, names[::-1])):
            xs, ys = (
                readings(self.x, view.x, across, self.rel),
                readings(self.y, view.y, up, self.rel),
            )
            # An axis on which the series has no values is read as its label says.
            for x, y in product(xs if len(series.x) else xs[:1], ys if len(series.y) else ys[:1]):
                faults = [*x.faults, *y.faults]
                if view is not panel and not series.either_way:
                    faults = [EXCHANGED]
                yield view, x, y, faults


def _gravity(faults: list[Fault]) -> tuple[bool, int, int, int]:
    """Whatever a TA might pass comes before what is certainly wrong."""
    certain = sum(fault.is_certain for fault in faults)
    return certain > 0, sum(fault.is_absence for fault in faults), certain, len(faults)


def _hidden(series: Series, panel: Panel, x: Reading, y: Reading) -> list[Fault]:
    if _is_cut(x.draw(series.x), panel.x) or _is_cut(y.draw(series.y), panel.y):
        return [Fault(f"The axis limits hide most of {series.name}.", is_certain=False)]
    return []


def _is_cut(values: np.ndarray, axis: DrawnAxis) -> bool:
    low, high = axis.limits
    return bool(((values < low) | (values > high)).sum() > len(values) / 2)


def _drawn(panels: list[Panel]) -> str:
    """The same for the same points, in any order and by any artist. Guide lines do not count."""
    tips = [xy for panel in panels for xy in panel.tips if len(xy) > 2]
    edges = [xy for panel in panels for xy in panel.of_kind("area") if len(xy) > 5]
    fractions, exponents = np.frexp(np.concatenate([np.empty((0, 2)), *tips, *edges]))
    rounded = np.ldexp(fractions.round(4), exponents).round(12) + 0.0  # no negative zero
    return digest(np.unique(rounded[:, 0] + 1j * rounded[:, 1]).tobytes())

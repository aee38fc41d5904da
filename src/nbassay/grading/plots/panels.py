"""The panels of described figures. Descriptions come from the student's process: trust no field."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nbassay.grading.verdicts import Undecided

LONGEST_TEXT = 200
PAIRED = ("segments", "bars")


@dataclass(frozen=True)
class DrawnAxis:
    label: str
    scale: str
    limits: tuple[float, float]
    ticks: tuple[tuple[float, str], ...]  # only where they do not simply show their positions


@dataclass(frozen=True, eq=False)
class Panel:
    frame: tuple[int, int]  # equal for twin axes
    x: DrawnAxis
    y: DrawnAxis
    titles: tuple[str, ...]
    legend: tuple[str, ...]
    texts: tuple[str, ...]
    marks: tuple[tuple[str, np.ndarray], ...]
    partial: bool

    @cached_property
    def transposed(self) -> "Panel":
        marks = tuple((kind, xy[:, ::-1]) for kind, xy in self.marks)
        return replace(self, x=self.y, y=self.x, marks=marks)

    def of_kind(self, *kinds: str) -> list[np.ndarray]:
        return [xy for kind, xy in self.marks if kind in kinds]

    @cached_property
    def tips(self) -> list[np.ndarray]:
        """For each mark, the points whose values a reader would take from it."""
        found = self.of_kind("points", "line")
        for xy in self.of_kind("bars"):
            found.append(np.column_stack([(xy[::2, 0] + xy[1::2, 0]) / 2, xy[1::2, 1]]))
        for xy in self.of_kind("segments"):  # stems, or error bars with no marker
            found += [xy[::2], xy[1::2], (xy[::2] + xy[1::2]) / 2]
        return found

    @cached_property
    def cloud(self) -> np.ndarray:
        """Every tip, sorted by x. A bar also stands at its edge, and at its group's position."""
        found = [np.empty((0, 2)), *self.tips]
        for xy in self.of_kind("bars"):
            for x in (xy[::2, 0], np.round((xy[::2, 0] + xy[1::2, 0]) / 2)):
                found.append(np.column_stack([x, xy[1::2, 1]]))
        return by_x(np.concatenate(found))

    @cached_property
    def lines(self) -> list[np.ndarray]:
        """What may be read as a function of x, sorted. A few markers are not a line."""
        dense = [xy for xy in self.of_kind("points") if len(xy) >= 10]
        return [by_x(xy) for xy in (*self.of_kind("line"), *dense)]

    @cached_property
    def edges(self) -> list[np.ndarray]:
        """The lower and upper edges of areas and of rows of error bars."""
        found = []
        for xy in self.of_kind("area", "segments"):
            ordered = xy[np.lexsort(xy.T[::-1])]
            starts = np.unique(ordered[:, 0], return_index=True)[1]
            found += [ordered[starts], ordered[np.append(starts[1:], len(ordered)) - 1]]
        return found


def by_x(xy: np.ndarray) -> np.ndarray:
    return xy[np.argsort(xy[:, 0], kind="stable")]


def read_panels(figures: list[Any]) -> list[Panel]:
    try:
        return [
            _panel(at, panel) for at, figure in enumerate(figures) for panel in figure["panels"]
        ]
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise Undecided("A figure could not be read. Please look at it.") from error


def _panel(figure: int, panel: Any) -> Panel:
    marks = (_mark(str(mark["kind"]), mark["xy"]) for mark in panel["marks"])
    titles, legend, texts = (tuple(map(_text, panel[key])) for key in ("titles", "legend", "texts"))
    return Panel(
        frame=(figure, int(panel["frame"])),
        x=_axis(panel["x"]),
        y=_axis(panel["y"]),
        titles=titles,
        legend=legend,
        texts=texts,
        marks=tuple((kind, xy) for kind, xy in marks if len(xy)),
        partial=bool(panel["partial"]),
    )


def _mark(kind: str, points: Any) -> tuple[str, np.ndarray]:
    """Without the items that are not drawn because a coordinate is not finite."""
    items = np.asarray(points, dtype=float).reshape(-1, 4 if kind in PAIRED else 2)
    return kind, items[np.isfinite(items).all(axis=1)].reshape(-1, 2)


def _axis(axis: Any) -> DrawnAxis:
    low, high = sorted(map(float, axis["limits"]))
    ticks = tuple((float(at), _text(text)) for at, text in axis["ticks"])
    return DrawnAxis(_text(axis["label"]), _text(axis["scale"]), (low, high), ticks)


def _text(value: object) -> str:
    return str(value)[:LONGEST_TEXT]

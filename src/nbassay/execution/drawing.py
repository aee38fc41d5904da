"""Making matplotlib quicker without changing a pixel."""

import contextlib
import functools
import io
from collections.abc import Callable, Iterator
from typing import Any

from matplotlib import mathtext, ticker
from matplotlib.backends import backend_agg
from matplotlib.figure import Figure

from nbassay.execution import figures  # noqa: F401  (each run would import it)


def rehearse() -> None:
    """Draws once in the warm process, which builds the grammar for maths and fills the caches."""
    figure = Figure()
    axes = figure.subplots()
    axes.plot([1, 2], [1, 100], "o-", label=r"$\lambda_j^2$")
    axes.set(xlabel="x", yscale="log")
    axes.legend()
    figure.savefig(io.BytesIO(), bbox_inches="tight")


@contextlib.contextmanager
def quickly(figure: Figure) -> Iterator[None]:
    """Saving a figure parses each label twice, and places each axis's ticks a dozen times."""
    vars(backend_agg)["MathTextParser"] = functools.cache(mathtext.MathTextParser)
    plain = [axes for axes in figure.axes if axes.name == "rectilinear"]
    placed = [axis for axes in plain for axis in (axes.xaxis, axes.yaxis)]
    shortened = placed if len(plain) == len(figure.axes) and all(map(_is_usual, placed)) else []
    for axis in shortened:
        vars(axis)["_update_ticks"] = _reusing_ticks(axis)
    try:
        yield
    finally:
        for axis in shortened:
            del vars(axis)["_update_ticks"]


def _is_usual(axis: Any) -> bool:
    """Its ticks come from matplotlib's own rules, which no axis of another range also uses."""
    rules = axis.major.locator, axis.major.formatter, axis.minor.locator, axis.minor.formatter
    sharing = [axes.xaxis for axes in axis.axes.get_shared_x_axes().get_siblings(axis.axes)]
    if axis not in sharing:
        sharing = [axes.yaxis for axes in axis.axes.get_shared_y_axes().get_siblings(axis.axes)]
    are_own = (type(rule).__module__ == ticker.__name__ and rule.axis in sharing for rule in rules)
    return hasattr(axis, "_update_ticks") and all(are_own)  # private, so a release may drop it


def _reusing_ticks(axis: Any) -> Callable[[], Any]:
    update = axis._update_ticks
    update_for = functools.lru_cache(maxsize=1)(lambda *conditions: update())
    spaced = axis.major.locator.axis
    return lambda: update_for(*axis.get_view_interval(), spaced.get_tick_space())

"""Making matplotlib quicker without changing a pixel."""

import functools
import io

from matplotlib import mathtext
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


def share_maths_parser() -> None:
    """For the next figure. Each of its renderers would parse every label again."""
    vars(backend_agg)["MathTextParser"] = functools.cache(mathtext.MathTextParser)

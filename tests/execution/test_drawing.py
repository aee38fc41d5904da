import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import ticker
from matplotlib.backends import backend_agg
from matplotlib.figure import Figure

from nbassay.execution.drawing import quickly

X = np.linspace(1, 9, 20)


def logarithmic(figure, left, right):
    left.loglog(X, X**5, label=r"$\lambda^5$")
    right.semilogy(X, X / 3)
    left.legend()


def shared_and_twinned(figure, left, right):
    right.sharey(left)
    left.twinx().plot(X, 1e9 + X)
    right.secondary_xaxis("top", functions=(np.square, np.sqrt))


def resized_while_drawn(figure, left, right):
    left.set_aspect(0.2)
    right.set_aspect(9, adjustable="datalim")
    figure.colorbar(left.scatter(X, X, c=X), ax=left)


def one_formatter_for_two_ranges(figure, left, right):
    formatter = ticker.ScalarFormatter()
    right.plot(X, 1e9 * X)
    left.yaxis.set_major_formatter(formatter)
    right.yaxis.set_major_formatter(formatter)


def dates_and_categories(figure, left, right):
    left.clear()
    right.clear()
    left.plot(pd.date_range("2020-01-01", periods=20), X)
    right.bar(["a", "b"], [1e-8, 2e-8])


def other_projections(figure, left, right):
    figure.add_subplot(221, projection="polar").plot(X, X)
    figure.add_subplot(222, projection="3d").plot(X, X, X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", [None, "tight", "constrained"])
@pytest.mark.parametrize(
    "draw",
    [
        logarithmic,
        shared_and_twinned,
        resized_while_drawn,
        one_formatter_for_two_ranges,
        dates_and_categories,
        other_projections,
    ],
)
def test_no_pixel_changes(draw, layout, monkeypatch):
    monkeypatch.setattr(backend_agg, "MathTextParser", matplotlib.mathtext.MathTextParser)
    usual, quick = (Figure((6, 2.5), layout=layout) for _ in range(2))
    for figure in (usual, quick):
        panels = figure.subplots(1, 2)
        for panel in panels:
            panel.plot(X, X**2)
            panel.set(title="Title", ylabel="Label")
        draw(figure, *panels)
    expected = picture(usual)
    with quickly(quick):
        assert picture(quick) == expected


def picture(figure):
    file = io.BytesIO()
    figure.savefig(file, bbox_inches="tight")
    return file.getvalue()

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from matplotlib.ticker import PercentFormatter
from scipy import stats

from nbassay.execution import figures
from nbassay.grading.plots import (
    Axis,
    Band,
    Curve,
    Curves,
    Histogram,
    Interval,
    Points,
    Quantiles,
    Words,
    expect_plot,
)
from nbassay.grading.verdicts import Undecided, Wrong

matplotlib.use("agg")


def law(strain):
    return 600 * np.sin(9 * strain)


rng = np.random.default_rng(0)
X, GRID, COARSE = (np.linspace(0, 0.25, count) for count in (41, 401, 37))
Y = law(X) + rng.normal(0, 30, len(X))
MIXED = rng.permutation(len(X))
TABLE = pd.DataFrame({"strain": X, "stress": Y})
SAMPLE, OTHER = rng.normal(600, 12, (2, 200))
DRAWS = law(GRID) * rng.normal(1, 0.05, (300, 1))
DEGREES, MSE = np.array([1, 2, 3, 5, 8, 12]), np.array([900, 410, 88, 7.5, 0.61, 0.042])
STRAIN = Axis("strain", "ε", units={"": 1, "%": 100})
STRESS = Axis("stress", "σ", units={"MPa": 1, "GPa": 1e-3})
DATA = Points(X, Y, "the data")
ABSENT = "does not show"


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def drawn():
    return [figures.describe(plt.figure(number)) for number in plt.get_fignums()]


def verdict(*series, **demands):
    try:
        expect_plot(drawn(), *series, **demands)
    except (Wrong, Undecided) as fault:
        return f"{type(fault).__name__}: {fault}"
    return "right"


def labelled(*series, x="Strain", y="Stress (MPa)", **demands):
    plt.gca().set(xlabel=x, ylabel=y)
    return verdict(*series, x=STRAIN, y=STRESS, **demands)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plt.plot(X, Y),
        lambda: plt.plot(list(X[MIXED]), list(Y[MIXED]), "o"),
        lambda: (plt.scatter(X[::2], Y[::2]), plt.scatter(X[1::2], Y[1::2]), plt.axhline(0)),
        lambda: [plt.plot(x, y, "k.") for x, y in zip(X, Y, strict=True)],
        lambda: plt.colorbar(plt.scatter(X, Y, c=Y)),
        lambda: plt.errorbar(X, Y, 30, fmt="none"),
        lambda: plt.bar(X, Y, 0.005),
        lambda: plt.stem(X, Y),
        lambda: plt.semilogx(X, Y),
        lambda: plt.plot([*X, np.nan], [*Y, 1]),
        lambda: plt.subplots(2, 2)[1][1, 1].plot(X, Y),
        lambda: (plt.plot([1, 2]), plt.figure(), plt.plot(X, Y)),
        lambda: TABLE.plot(x="strain", y="stress"),
        lambda: TABLE.plot.scatter("strain", "stress"),
        lambda: sns.scatterplot(TABLE, x="strain", y="stress", hue=X > 0.1),
        lambda: sns.lineplot(TABLE, x="strain", y="stress"),
        lambda: sns.relplot(TABLE, x="strain", y="stress"),
    ],
)
def test_points_however_they_are_drawn(draw):
    draw()
    assert labelled(DATA) == "right"


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plt.plot(X[:-1], Y[:-1]),
        lambda: plt.plot(X, Y + 2),
        lambda: plt.plot(Y),
        lambda: plt.plot(X, np.sort(Y)),
        lambda: plt.plot(X, Y, visible=False),
        lambda: plt.plot(X, Y, linestyle="none"),
        lambda: plt.scatter(X, Y, alpha=0),
        lambda: plt.plot(GRID, law(GRID)),
        lambda: plt.plot([], []),
    ],
)
def test_other_points_are_wrong(draw):
    draw()
    assert labelled(DATA) == "Wrong: The plot does not show the data, as asked."


@pytest.mark.parametrize(
    ("x", "across", "y", "up", "expected"),
    [
        ("strain (%)", 100, "STRESS [GPa]", 1e-3, "right"),
        (r"$\varepsilon$ in percent", 100, r"$\sigma\,/\,\mathrm{MPa}$", 1, "right"),
        ("Strain (mm/mm)", 1, "stress_mpa", 1, "right"),
        ("ϵ [-]", 1, "Stress in megapascals", 1, "right"),
        ("Strain (%)", 1, "Stress (MPa)", 1, "Wrong: The unit on the horizontal axis is not"),
        ("Strain", 1, "Stress (GPa)", 1, "Wrong: The unit on the vertical axis is not"),
        ("Strain", 100, "Stress (MPa)", 1, "Wrong: The label of the horizontal axis does not"),
        ("Strain", 1, "Stress", 1, "Wrong: The label of the vertical axis does not give"),
        ("", 1, "Stress (MPa)", 1, "Wrong: The horizontal axis has no label."),
        ("Strain", 1, "Stress (N/mm²)", 1, "Undecided: Is the vertical axis's unit"),
        ("Strain × 1000", 1000, "Stress (MPa)", 1, "Undecided: Is the horizontal axis's unit"),
        ("Dehnung", 1, "Spannung (MPa)", 1, "Undecided: Does the horizontal axis's label"),
        ("Dehnung", 1, "", 1, "Wrong: The vertical axis has no label."),
    ],
)
def test_labels_and_units(x, across, y, up, expected):
    plt.plot(X * across, Y * up)
    assert labelled(DATA, x=x, y=y).startswith(expected)


def test_ticks_may_carry_the_percent_sign():
    plt.plot(X, Y)
    plt.gca().xaxis.set_major_formatter(PercentFormatter(1))
    assert labelled(DATA) == "right"


def test_exchanged_axes_are_named():
    plt.plot(Y, X)
    assert "are exchanged" in labelled(DATA, x="Stress (MPa)", y="Strain")


@pytest.mark.parametrize("common", [True, False])
def test_panels_share_labels(common):
    figure, (top, bottom) = plt.subplots(2, sharex=not common)
    top.plot(X, Y)
    top.set_ylabel("Stress (MPa)")
    figure.supxlabel("Strain") if common else bottom.set_xlabel("Strain")
    assert verdict(DATA, x=STRAIN, y=STRESS) == "right"


def test_twin_axes_are_one_panel_and_subplots_are_not():
    mean = Curve(GRID, law(GRID), "the mean")
    plt.plot(X, Y)
    plt.gca().set(xlabel="Strain", ylabel="Stress (MPa)")
    plt.twinx().plot(GRID, law(GRID) / 1000)
    assert labelled(DATA, mean, x="", y="Stress (GPa)") == "right"
    plt.close()
    _, (left, right) = plt.subplots(1, 2, sharey=True)
    left.plot(X, Y)
    right.plot(GRID, law(GRID))
    assert ABSENT in verdict(DATA, mean)


@pytest.mark.parametrize(
    ("draw", "label", "expected"),
    [
        (lambda: plt.semilogy(DEGREES, MSE), "MSE (ksi²)", "right"),
        (lambda: plt.loglog(DEGREES, MSE, "o"), "MSE (ksi$^{2}$, log scale)", "right"),
        (lambda: plt.plot(DEGREES, np.log10(MSE)), r"$\log_{10}$ MSE (ksi**2)", "right"),
        (lambda: plt.plot(DEGREES, np.log(MSE)), "ln(MSE / ksi^2)", "right"),
        (lambda: plt.bar(DEGREES.astype(str), MSE, log=True), "MSE (ksi2)", "right"),
        (
            lambda: pd.DataFrame({"a": MSE, "b": 1}, DEGREES).plot.bar(logy=True),
            "MSE ksi²",
            "right",
        ),
        (lambda: plt.plot(DEGREES, MSE), "log MSE (ksi²)", "should be logarithmic"),
        (lambda: plt.plot(DEGREES, np.log10(MSE)), "MSE (ksi²)", "does not say so"),
        (lambda: plt.semilogy(DEGREES, [*MSE[:-1], 0.05]), "MSE (ksi²)", ABSENT),
        (lambda: plt.semilogy(DEGREES, MSE), "MSE (ksi)", "Undecided"),
    ],
)
def test_log_axes_and_logged_values(draw, label, expected):
    draw()
    plt.ylabel(label)
    error = Axis("mse", units={"ksi²": 1}, log=True)
    assert expected in verdict(Points(DEGREES, MSE, "the errors"), y=error)


@pytest.mark.parametrize(
    ("draw", "is_right"),
    [
        (lambda: plt.bar(list("abcdef"), MSE), True),
        (lambda: plt.barh(range(6), MSE[::-1]), True),
        (lambda: plt.vlines(range(6), 0, MSE), True),
        (lambda: sns.barplot(x=DEGREES, y=MSE), True),
        (lambda: (plt.plot(MSE[:2], "o"), plt.plot(MSE[2:], "x")), True),
        (lambda: plt.bar(range(6), 1 / MSE), False),
        (lambda: plt.plot(np.linspace(0, 1000, 5000)), False),
    ],
)
def test_values_at_any_positions(draw, is_right):
    draw()
    assert (verdict(Points(None, MSE, "the values")) == "right") == is_right


@pytest.mark.parametrize(
    ("draw", "is_right"),
    [
        (lambda: plt.plot(COARSE, law(COARSE)), True),
        (lambda: plt.plot(x := np.linspace(-0.1, 0.4, 4001), law(x)), True),
        (lambda: plt.plot(X[MIXED], law(X[MIXED]), "o"), True),
        (lambda: [plt.plot(x, law(x)) for x in (GRID[:99], GRID[98:])], True),
        (lambda: plt.plot(GRID[:200], law(GRID[:200])), False),
        (lambda: plt.plot(x := GRID[::200], law(x)), False),
        (lambda: plt.plot(GRID, 1.01 * law(GRID)), False),
        (lambda: plt.plot(X, Y), False),
    ],
)
def test_a_curve_on_any_grid(draw, is_right):
    draw()
    assert (labelled(Curve(GRID, law(GRID), "the mean")) == "right") == is_right


@pytest.mark.parametrize(("slope", "is_right"), [(7000, True), (7050, False)])
def test_a_straight_line_drawn_from_beyond_the_range(slope, is_right):
    plt.plot([-1, 1], [-slope, slope])
    assert (verdict(Curve(X, 7000 * X, "the fit")) == "right") == is_right


@pytest.mark.parametrize(("width", "is_right"), [(60, True), (30, False)])
@pytest.mark.parametrize(
    "draw",
    [
        lambda low, high: plt.fill_between(COARSE, low, high),
        lambda low, high: plt.plot(COARSE, low, "--", COARSE, high, "--"),
        lambda low, high: plt.errorbar(COARSE, (low + high) / 2, (high - low) / 2),
        lambda low, high: plt.fill([*COARSE, *COARSE[::-1]], [*low, *high[::-1]]),
    ],
)
def test_bands(draw, width, is_right):
    draw(law(COARSE) - width, law(COARSE) + width)
    band = Band(GRID, law(GRID) - 60, law(GRID) + 60, "the band")
    assert (labelled(band) == "right") == is_right


@pytest.mark.parametrize(("high", "is_right"), [(200, True), (210, False)])
@pytest.mark.parametrize(
    "draw",
    [
        lambda high: plt.errorbar(0.021, (80 + high) / 2, (high - 80) / 2),
        lambda high: plt.vlines(0.02, 80, high),
        lambda high: plt.plot([0.02, 0.02], [80, high]),
        lambda high: plt.annotate("", (0.02, 80), (0.02, high), arrowprops={}),
        lambda high: plt.fill_between(X, 4000 * X, 50 * high * X),
    ],
)
def test_intervals(draw, high, is_right):
    plt.plot(X, Y)
    draw(high)
    assert (labelled(Interval(0.02, 80, 200, "the interval")) == "right") == is_right


@pytest.mark.parametrize(("values", "is_right"), [(SAMPLE, True), (OTHER, False)])
@pytest.mark.parametrize(
    "draw",
    [
        plt.hist,
        lambda values: plt.hist(values, 40, density=True, histtype="step"),
        lambda values: plt.hist(values, [550, 590, 595, 600, 610, 650], density=True),
        lambda values: plt.hist(values, histtype="stepfilled", log=True),
        lambda values: plt.hist(values, range=(580, 620), rwidth=0.8),
        lambda values: plt.hist([values, values + 5, values - 9]),
        lambda values: plt.hist([values + 5, values], stacked=True),
        lambda values: plt.hist(values, orientation="horizontal"),
        lambda values: plt.stairs(*np.histogram(values)),
        lambda values: plt.bar((binned := np.histogram(values))[1][:-1], binned[0]),
        lambda values: pd.Series(values).hist(),
        lambda values: sns.histplot(values, stat="percent", kde=True),
        lambda values: sns.histplot(values, element="step"),
    ],
)
def test_histograms(draw, values, is_right):
    draw(values)
    assert verdict(Histogram(SAMPLE, "the sample")).startswith("right" if is_right else "Wrong")


@pytest.mark.parametrize("draw", [sns.kdeplot, plt.boxplot, plt.violinplot, plt.ecdf])
def test_other_pictures_of_a_distribution_go_to_a_person(draw):
    draw(SAMPLE)
    assert verdict(Histogram(SAMPLE, "the sample")).startswith("Undecided")
    assert verdict(Histogram(SAMPLE - 500, "the sample")).startswith("Wrong")


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (lambda: stats.probplot(SAMPLE, plot=plt), "right"),
        (lambda: plt.scatter(np.sort(SAMPLE), stats.norm.ppf(np.arange(1, 201) / 201)), "right"),
        (lambda: stats.probplot(stats.zscore(SAMPLE), plot=plt), "Undecided"),
        (lambda: plt.plot(np.sort(SAMPLE), "o"), "Wrong"),
        (lambda: plt.scatter(stats.norm.ppf(np.arange(1, 201) / 201), SAMPLE), "Wrong"),
        (lambda: stats.probplot(OTHER, plot=plt), "Wrong"),
    ],
)
def test_quantile_plots(draw, expected):
    draw()
    assert verdict(Quantiles(SAMPLE, "the Q-Q plot")).startswith(expected)


@pytest.mark.parametrize(
    ("rows", "is_right"),
    [(DRAWS[100:160], True), (DRAWS[:3], False), (DRAWS[[0] * 9], False), (DRAWS[:9] + 9, False)],
)
def test_sampled_curves(rows, is_right):
    plt.plot(100 * GRID[::4], rows.T[::4])
    draws = Curves(GRID, DRAWS, "the draws", least=5)
    assert (labelled(draws, x="Strain (%)") == "right") == is_right


def test_legend_and_words():
    region = Words(["overfit", "variance"], "a name for the region")
    plt.plot(X, Y, label="data")
    assert verdict(DATA, legend=True).startswith("Wrong: The plot needs a legend")
    plt.legend()
    assert verdict(DATA, legend=True) == "right"
    assert verdict(DATA, region).startswith("Wrong")
    plt.text(0, 0, "too wiggly")
    assert verdict(DATA, region).startswith("Undecided")
    plt.text(0, 0, "Overfitting")
    assert verdict(DATA, region) == "right"


def test_what_cannot_be_seen_or_described_goes_to_a_person(monkeypatch):
    plt.plot(X, Y)
    plt.xlim(0, 0.01)
    assert verdict(DATA) == "Undecided: The axis limits hide most of the data."
    plt.clf()
    plt.imshow([[1]])
    assert verdict(DATA).startswith("Undecided")
    plt.clf()
    monkeypatch.setattr(figures, "MAX_POINTS", 1000)
    plt.plot(GRID, DRAWS[:9].T, X, Y)
    assert sum(len(mark["xy"]) for mark in drawn()[0]["panels"][0]["marks"]) <= 1000
    assert verdict(DATA) == "right"
    assert verdict(Curves(GRID, DRAWS, "the draws", least=9)).startswith("Undecided")


def test_no_figure():
    assert verdict(DATA) == "Wrong: No matplotlib figure was drawn for this part."


def test_evidence_is_equal_for_the_same_wrong_data():
    def evidence(draw):
        plt.close("all")
        draw()
        with pytest.raises(Wrong) as fault:
            expect_plot(drawn(), DATA)
        return fault.value.evidence

    first = evidence(lambda: plt.plot(X, -Y))
    assert evidence(lambda: (plt.scatter(X[MIXED], -Y[MIXED]), plt.axhline(0))) == first
    assert evidence(lambda: plt.plot(X, 2 * Y)) != first


def test_describing_draws_nothing_and_gives_plain_data(monkeypatch):
    def kinds(value):
        inner = value.values() if type(value) is dict else value if type(value) is list else ()
        return {type(value)}.union(*map(kinds, inner))

    plt.bar(list("abcdef"), MSE, label="errors")
    plt.gcf().add_subplot(projection="polar").plot(X, Y)
    monkeypatch.setattr(plt.gcf().canvas, "get_renderer", None)
    assert kinds(drawn()) <= {dict, list, str, int, float, bool, np.ndarray}


@pytest.mark.parametrize("junk", [None, "text", 7, [[1]], {"a": 1}, np.ones(3), float("inf")])
def test_a_malformed_description_gives_a_verdict(junk):
    plt.plot(X, Y + 50)
    panel = drawn()[0]["panels"][0]
    spoilt = [panel | {key: junk} for key in panel]
    spoilt += [panel | {"x": panel["x"] | {key: junk}} for key in panel["x"]]
    spoilt += [panel | {"marks": [{"kind": "bars", "xy": junk}]}]
    for figure in [junk, *({"panels": [each]} for each in spoilt)]:
        with pytest.raises((Wrong, Undecided)):
            expect_plot([figure], DATA, Histogram(Y, "the sample"), x=STRAIN)

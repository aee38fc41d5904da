import numpy as np
import pytest
from unseen import FOUR_DIGITS, tensile_curve

from nbassay.grading.plots import Axis, Points, Words
from nbassay.testing import Tensor, Wrong, expect, expect_plot

STRAIN, STRESS = tensile_curve(seed=4, rows=160)
INSIDE = np.linspace(0.014, 0.003, 9)  # narrower than the training range
BEYOND = np.array([-0.001, 0.005, 0.018, 0.021])
MSE = Axis("mse", "error", "loss", units={"ksi²": 1}, log=True)
SIZE = {"poly": Axis("degree", "order"), "spline": Axis("knot", "breakpoint")}


def predictions(notebook, basis, size, queries):
    """Of a least-squares fit in this basis: the same for all bases that span the same curves."""
    design, asked = (
        np.asarray(getattr(notebook, basis)(Tensor(x), Tensor(STRAIN), size), dtype=float)
        for x in (STRAIN, queries)
    )
    if (
        design.ndim != 2
        or len(design) != len(STRAIN)
        or asked.shape != (len(queries), design.shape[1])
    ):
        raise Wrong(f"`{basis}` should return a matrix with one row for each strain in `x`.")
    if not np.isfinite(design).all():
        raise Wrong(f"The result of `{basis}` holds NaN or infinity.")
    return asked @ np.linalg.lstsq(design, STRESS, rcond=None)[0]


def expect_same_fit(student, reference, basis, size, queries, where):
    given, wanted = (predictions(side, basis, size, queries) for side in (student, reference))
    if not np.allclose(given, wanted, rtol=1e-4):
        raise Wrong(f"A least-squares fit with `{basis}` predicts wrongly {where}.", given)


@pytest.mark.part("polynomial_basis")
@pytest.mark.parametrize(
    ("degree", "queries", "where"),
    [
        (4, INSIDE, "inside the training range"),
        (15, INSIDE, "at a high degree"),
        (3, BEYOND, "beyond the training range"),
    ],
)
def test_the_polynomial_basis(student, reference, degree, queries, where):
    expect_same_fit(student, reference, "polynomial_basis", degree, queries, where)


@pytest.mark.part("spline_basis")
@pytest.mark.parametrize(
    ("knots", "queries", "where"),
    [(9, INSIDE, "inside the training range"), (5, BEYOND, "beyond the training range")],
)
def test_the_spline_basis(student, reference, knots, queries, where):
    expect_same_fit(student, reference, "spline_basis", knots, queries, where)


@pytest.mark.parametrize(
    ("side", "label"),
    [
        pytest.param(0, "training", marks=pytest.mark.part("sweep")),
        pytest.param(1, "validation", marks=pytest.mark.part("sweep", weight=2)),
    ],
)
def test_sweep_when_the_validation_rows_stretch_the_range(student, reference, side, label):
    held_out = (STRAIN > 0.014) | (np.arange(len(STRAIN)) % 7 == 0)
    data = ", ".join(f"torch.tensor({column.tolist()})" for column in (STRAIN, STRESS, held_out))
    call = f"sweep(spline_basis, [5, 10, 7], {data})"
    given, wanted = student.evaluate(call), reference.evaluate(call)
    expect(given[side], wanted[side], f"the {label} MSE from `sweep`", FOUR_DIGITS)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.part("interleaved", computed=[name]))
        for name in ("poly_train_mse", "poly_val_mse", "spline_train_mse", "spline_val_mse")
    ],
)
def test_the_interleaved_errors(student, reference, name):
    expect(getattr(student, name), getattr(reference, name), f"`{name}`", FOUR_DIGITS)


def both_errors(reference, basis):
    sizes, name = (
        (reference.degrees, "polynomials")
        if basis == "poly"
        else (reference.knot_counts, "splines")
    )
    return [
        Points(sizes, getattr(reference, f"{basis}_train_mse"), f"the training MSE of the {name}"),
        Points(sizes, getattr(reference, f"{basis}_val_mse"), f"the validation MSE of the {name}"),
    ]


@pytest.mark.part("sweep_plot", weight=2)
@pytest.mark.parametrize("basis", SIZE)
def test_both_errors_are_drawn(figures, reference, basis):
    expect_plot(figures, *both_errors(reference, basis))


@pytest.mark.part("sweep_plot")
@pytest.mark.parametrize("basis", SIZE)
def test_the_panels_are_logarithmic_and_labelled(figures, reference, basis):
    expect_plot(figures, *both_errors(reference, basis), x=SIZE[basis], y=MSE, legend=True)


@pytest.mark.part("sweep_plot", weight=2)
def test_the_regions_are_named(figures):
    expect_plot(
        figures,
        Words(["underfit", "under-fit", "under fit", "bias"], 'the label "underfitting"'),
        Words(["overfit", "over-fit", "over fit", "variance"], 'the label "overfitting"'),
    )


@pytest.mark.part("sweep_plot")
@pytest.mark.parametrize("name", ["best_degree", "best_knots"])
def test_the_best_sizes(student, reference, name):
    expect(getattr(student, name), getattr(reference, name), f"`{name}`")


@pytest.mark.part("tail", computed=["poly_tail_mse"])
def test_the_polynomials_on_the_tail(student, reference):
    # Extrapolating at degree 15 magnifies the rounding errors of a basis that is otherwise sound.
    expect(student.poly_tail_mse, reference.poly_tail_mse, "`poly_tail_mse`", rel=5e-3)


@pytest.mark.part("tail", computed=["spline_tail_mse"])
def test_the_splines_on_the_tail(student, reference):
    expect(student.spline_tail_mse, reference.spline_tail_mse, "`spline_tail_mse`", FOUR_DIGITS)


@pytest.mark.part("tail")
def test_the_best_degree_for_the_tail(student, reference):
    expect(student.best_tail_degree, reference.best_tail_degree, "`best_tail_degree`")

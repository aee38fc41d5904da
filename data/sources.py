"""The curves that `nbassay data use` can choose for the assignment bayesian_strength."""

from typing import Any

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from sklearn.linear_model import ARDRegression

STRAIN = 2.516e-4 * np.arange(1001)
HELD_OUT = np.arange(len(STRAIN)) % 5 == 0
QUANTILE = 1.96
EDGE = 4e-5  # relative; wider than the gap between 1.96 and the exact quantile


def simulate_curve(seed: int) -> bytes:
    """A noisy tensile curve whose modulus, peak and plateau all depend on the seed."""
    # Unlike default_rng, RandomState gives the same numbers in every version of NumPy.
    rng = np.random.RandomState(seed)
    stress = np.round(_noise_free_curve(rng)(STRAIN) + rng.normal(0, 24, len(STRAIN)), 3)
    _require_clear_assessment(stress, _clear_cutoff(stress))
    rows = (f"{x:.7f}\t{y:.3f}\n" for x, y in zip(STRAIN, stress, strict=True))
    return ("#ex\tSx\n" + "".join(rows)).encode()


def _noise_free_curve(rng: np.random.RandomState) -> CubicHermiteSpline:
    """Stress in MPa: exactly linear up to `bend`, then a knee, a peak, softening and a plateau."""
    modulus = rng.uniform(6200, 7200)
    hardening = modulus * rng.uniform(0.35, 0.42)
    widths = rng.uniform([0.023, 0.007, 0.043, 0.085], [0.027, 0.009, 0.050, 0.100])
    bend, knee, peak, settled = np.cumsum(widths)
    # Up to the peak the slope changes linearly between knots, so each rise is a trapezium.
    knee_stress = modulus * bend + (modulus + hardening) / 2 * (knee - bend)
    strength = knee_stress + hardening / 2 * (peak - knee)
    plateau = strength * rng.uniform(0.48, 0.58)
    return CubicHermiteSpline(
        x=[0, bend, knee, peak, settled, STRAIN[-1]],
        y=[0, modulus * bend, knee_stress, strength, plateau, plateau],
        dydx=[modulus, modulus, hardening, 0, 0, 0],
    )


# The two screens below make the notebook's yes-or-no decisions ahead of it, with its constants.


def _clear_cutoff(stress: np.ndarray) -> float:
    """The cutoff that section 2 will select."""
    x, y = STRAIN[~HELD_OUT], stress[~HELD_OUT]
    passing = []
    for cutoff in np.arange(10, 61, 5) / 1000:
        n = np.count_nonzero(x <= cutoff)
        variance = 1 / (1 / 3000**2 + x[:n] @ x[:n] / 30**2)
        mean = variance * (7000 / 3000**2 + x[:n] @ y[:n] / 30**2)
        residual = y[n : n + 5] - mean * x[n : n + 5]
        score = residual / np.sqrt(x[n : n + 5] ** 2 * variance + 30**2)
        if _within(score, QUANTILE).sum() >= 4 and _within(residual.mean(), 30):
            passing.append(cutoff)
    if not passing:
        raise ValueError("no candidate cutoff passes the elastic check")
    if max(passing) > 0.05:
        raise ValueError("a cutoff close to the peak passes the elastic check by chance")
    return max(passing)


def _require_clear_assessment(stress: np.ndarray, cutoff: float) -> None:
    """Section 4's summaries must tell right answers from the usual wrong ones."""
    z = np.maximum(STRAIN - cutoff, 0) / (STRAIN[-1] - cutoff)
    bends = z[:, None] ** 2 * np.polynomial.legendre.legvander(2 * z - 1, 14)
    table = np.column_stack([STRAIN / cutoff, bends, stress])
    table /= np.sqrt(np.mean(table[~HELD_OUT] ** 2, axis=0))
    fitted, held_out = table[~HELD_OUT], table[HELD_OUT]
    model = ARDRegression(fit_intercept=False, threshold_lambda=1e4, max_iter=2000, tol=1e-6)
    model.fit(fitted[:, :-1], fitted[:, -1])
    mean, sd = model.predict(held_out[:, :-1], return_std=True)
    residual = held_out[:, -1] - mean
    if _within(residual / sd, QUANTILE)[residual < 0].all():
        raise ValueError("one-sided and two-sided coverage would be equal")
    if abs(residual.mean()) < 1e-3 * residual.std():
        raise ValueError("the RMSE would equal the standard deviation of the residuals")


def _within(values: np.ndarray, limit: float) -> np.ndarray:
    if np.isclose(np.abs(values), limit, rtol=EDGE).any():
        raise ValueError("a marking decision would depend on rounding")
    return np.abs(values) <= limit


SOURCES: dict[str, dict[str, Any]] = {
    "md": {
        "file": "stress_strain.txt",
        "description": (
            "The curve comes from a **molecular-dynamics** simulation of a tensile test by "
            "Alejandro Strachan's group, published with Purdue University's course ME 539 "
            "(GPL-3.0). The material and the simulation's settings were not recorded."
        ),
        "url": (
            "https://raw.githubusercontent.com/PredictiveScienceLab/data-analytics-se/"
            "066746a/lecturebook/data/stress_strain.txt"
        ),
        "sha256": "dcd7e243a2cc47ea4695a283fd0c46433659f8cd18ddc6a5083b4ef5df71d062",
    },
    "simulated": {
        "file": "stress_strain.txt",
        "description": (
            "The curve is **simulated**: a smooth, made-up function with an exactly linear start, "
            "plus independent Gaussian noise. It imitates a molecular-dynamics tensile test and "
            "describes no real material."
        ),
        "generate": simulate_curve,
        "seed": 1,
    },
}

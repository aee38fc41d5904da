"""The homework's supplied figures. Strains come in as fractions and are drawn in percent."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import stats

Z95 = stats.norm.ppf(0.975)
BLUE, ORANGE, GREY, PALE = "#0072b2", "#d55e00", "#666666", "#bbbbbb"
STRAIN, STRESS, CUTOFF = "Strain (%)", "Stress (MPa)", "Cutoff strain (%)"


def cutoff_criteria(table: pd.DataFrame) -> None:
    """Both criteria at each cutoff, with the range that each accepts."""
    _, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6))
    for ax, column, accepted in (
        (left, "covered_of_5", (3.5, 5.5)),
        (right, "mean_signed_residual_mpa", (-30, 30)),
    ):
        ax.axhspan(*accepted, color=BLUE, alpha=0.12, linewidth=0, label="Criterion met")
        for passes, style, colour, label in (
            (True, "o", BLUE, "Passes both"),
            (False, "X", ORANGE, "Fails one or both"),
        ):
            rows = table[table["passes"] == passes]
            ax.plot(100 * rows["cutoff"], rows[column], style, color=colour, label=label)
    left.set(xlabel=CUTOFF, ylabel="Rows covered, of 5", ylim=(-0.5, 5.5), title="1. Coverage")
    right.set(xlabel=CUTOFF, ylabel="Mean signed residual (MPa)", title="2. Drift")
    left.legend(loc="lower left")
    plt.show()


def elastic_line(
    strain: np.ndarray,
    stress: np.ndarray,
    grid: np.ndarray,
    band: tuple[ArrayLike, ArrayLike, ArrayLike],
    latent_interval: ArrayLike,
    predictive_interval: ArrayLike,
) -> None:
    """The line and its bands on a grid that ends at the cutoff, and two intervals at 2% strain."""
    mean, epistemic_sd, predictive_sd = band
    fitted, beyond = strain <= grid[-1], (strain > grid[-1]) & (strain <= grid[-1] + 0.02)
    _, ax = plt.subplots(figsize=(8, 4.5))
    ax.plot(100 * strain[fitted], stress[fitted], ".", color=GREY, ms=4, label="Fitted rows")
    ax.plot(100 * strain[beyond], stress[beyond], ".", color=PALE, ms=4, label="Beyond the cutoff")
    _band(ax, grid, mean, predictive_sd, 0.12, "95% for a new measurement")
    _band(ax, grid, mean, epistemic_sd, 0.45, "95% for the latent stress")
    ax.plot(100 * grid, mean, color=BLUE, linewidth=1)
    for interval, colour, label in (
        (predictive_interval, ORANGE, "Your predictive interval"),
        (latent_interval, "black", "Your latent interval"),
    ):
        ax.plot([2, 2], np.ravel(interval), "_-", color=colour, ms=12, mew=2, lw=2, label=label)
    ax.set(xlabel=STRAIN, ylabel=STRESS, title="The elastic fit")
    ax.legend(loc="lower right")
    plt.show()


def modulus_by_cutoff(cutoffs: np.ndarray, fits: pd.DataFrame, selected: float) -> None:
    """The posterior of the modulus that each cutoff gives."""
    mean, sd = fits["posterior_mean"] / 1000, np.sqrt(fits["posterior_variance"]) / 1000
    _, ax = plt.subplots(figsize=(7, 3.6))
    ax.errorbar(100 * cutoffs, mean, sd, fmt="o", color=BLUE, label="Posterior mean ± 1 SD")
    ax.axvline(100 * selected, color=GREY, linestyle=":", label="Your cutoff")
    ax.set(xlabel=CUTOFF, ylabel="Young's modulus (GPa)")
    ax.legend(loc="upper right")
    plt.show()


def design_columns(strain: np.ndarray, design: np.ndarray, cutoff: float) -> None:
    """The straight column, and a few of those that bend."""
    _, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6))
    left.plot(100 * strain, design[:, 0], color="black", label="Column 0")
    for column in (1, 2, 4, 8):
        right.plot(100 * strain, design[:, column], label=f"Column {column}")
    for ax, title in ((left, "The line"), (right, "Four of the fifteen bends")):
        ax.axvline(100 * cutoff, color=GREY, linestyle=":", label="Cutoff")
        ax.set(xlabel=STRAIN, ylabel="Value (no unit)", title=title)
        ax.legend(loc="upper center")
    plt.show()


def assessment(strain: np.ndarray, stress: np.ndarray, mean: ArrayLike, sd: ArrayLike) -> None:
    """The held-out rows against the prediction for them."""
    _, ax = plt.subplots(figsize=(8, 4.5))
    ax.plot(100 * strain, stress, ".", color=GREY, label="Assessment rows")
    ax.plot(100 * strain, mean, color=BLUE, label="Predictive mean")
    _band(ax, strain, mean, sd, 0.15, "95% predictive interval")
    ax.set(xlabel=STRAIN, ylabel=STRESS, title="Rows that the model never saw")
    ax.legend(loc="upper right")
    plt.show()


def calibration(strain: np.ndarray, errors: ArrayLike) -> None:
    """Standardised errors against strain, and their normal Q-Q plot."""
    _, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True, width_ratios=(3, 2))
    left.plot(100 * strain, errors, ".", color=BLUE)
    for level, style in ((-Z95, "--"), (0, "-"), (Z95, "--")):
        left.axhline(level, color=GREY, linestyle=style, linewidth=1)
    left.set(
        xlabel=STRAIN, ylabel="Standardised error (SDs)", title="95% belong between the dashes"
    )
    right.plot(*stats.probplot(np.ravel(errors), fit=False), ".", color=BLUE)
    right.axline((0, 0), slope=1, color=GREY, linewidth=1)
    right.set(xlabel="Standard normal quantile (SDs)", title="Normal Q-Q plot")
    plt.show()


def strength(
    strain: np.ndarray,
    stress: np.ndarray,
    grid: np.ndarray,
    curves_gpa: np.ndarray,
    strength_mpa: ArrayLike,
    peak_percent: ArrayLike,
) -> None:
    """Some posterior curves, whole and near the peak, over the posteriors of the peak."""
    _, axes = plt.subplots(2, 2, figsize=(10, 7), gridspec_kw={"hspace": 0.35, "wspace": 0.25})
    (whole, close), (heights, places) = axes
    curves, shown = 1000 * curves_gpa.T, len(curves_gpa)
    whole.plot(100 * strain, stress, ".", color=PALE, ms=2)
    whole.plot(100 * grid, curves, color=BLUE, alpha=0.2, linewidth=0.6)
    whole.set(xlabel=STRAIN, ylabel=STRESS, title=f"{shown} posterior curves, and the data")

    near = np.abs(grid - grid[curves.mean(axis=1).argmax()]) < 0.015
    close.plot(100 * grid[near], curves[near], color=BLUE, alpha=0.3, linewidth=0.6)
    close.plot(np.ravel(peak_percent)[:shown], np.ravel(strength_mpa)[:shown], ".", color=ORANGE)
    close.set(xlabel=STRAIN, ylabel=STRESS, title="Close up, with the peaks that you found")

    for ax, draws, label in (
        (heights, strength_mpa, "Ultimate strength (MPa)"),
        (places, peak_percent, "Strain at the peak (%)"),
    ):
        ax.hist(np.ravel(draws), bins=30, histtype="stepfilled", color=BLUE, alpha=0.6)
        ax.set(xlabel=label, ylabel="Number of draws")
    plt.show()


def _band(
    ax: Axes, strain: np.ndarray, mean: ArrayLike, sd: ArrayLike, alpha: float, label: str
) -> None:
    centre, reach = np.ravel(mean), Z95 * np.ravel(sd)
    ax.fill_between(
        100 * strain, centre - reach, centre + reach, color=BLUE, alpha=alpha, lw=0, label=label
    )

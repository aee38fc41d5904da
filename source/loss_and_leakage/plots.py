"""The figures of the worked blocks. Each function only draws what it is given."""

import matplotlib.pyplot as plt
import numpy as np

STRAIN, STRESS = "strain (dimensionless)", "stress (ksi)"
DATA = {"s": 9, "color": "0.6", "linewidths": 0}


def _panels(count, width=4.8, **options):
    size = (width * count, 3.7)
    return plt.subplots(1, count, figsize=size, layout="constrained", **options)[1]


def _strain_axis(axes):
    axes.set_xlabel(STRAIN)
    axes.locator_params(axis="x", nbins=5)


def curves(by_temperature):
    """`by_temperature` maps a temperature in °C to (strain, stress)."""
    axes = _panels(1, width=6.5)
    for celsius, (strain, stress) in by_temperature.items():
        axes.scatter(np.asarray(strain), np.asarray(stress), s=9, label=f"{celsius} °C")
    _strain_axis(axes)
    axes.set(ylabel=STRESS, title="Three tensile tests")
    axes.legend(loc="lower right", ncols=3)
    plt.show()


def distances(by_optimiser):
    """`by_optimiser` maps a name to the distance from the solution after each step."""
    axes = _panels(1, width=8)
    for name, distance in by_optimiser.items():
        axes.loglog(np.arange(1, len(distance) + 1), np.maximum(distance, 1e-16), label=name)
    axes.set(xlabel="step", ylabel="distance to the solution (dimensionless)")
    axes.set_title("Five optimisers, one problem")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    plt.show()


def lines_and_residuals(strain, stress, lines, clean_line):
    """`lines` maps the name of a loss to (slope, intercept)."""
    strain, stress = np.asarray(strain), np.asarray(stress)
    everything, bulk, residuals = _panels(3, width=4)
    ends = np.array([strain.min(), strain.max()])
    for axes in (everything, bulk):
        axes.scatter(strain, stress, **DATA)
        for name, (slope, intercept) in lines.items():
            axes.plot(ends, slope * ends + intercept, label=name)
        axes.plot(ends, clean_line[0] * ends + clean_line[1], "k--", label="squared, clean data")
    for name, (slope, intercept) in lines.items():
        residuals.scatter(strain, stress - slope * strain - intercept, s=7, label=name)
    residuals.axhline(0, color="k", linewidth=0.8)
    everything.set(ylabel=STRESS, title="All rows")
    bulk.set(ylabel=STRESS, ylim=(-3, 48), title="Close-up")
    residuals.set(ylabel="residual (ksi)", ylim=(-33, 10), title="Residuals, outliers off scale")
    for axes in (everything, bulk, residuals):
        _strain_axis(axes)
    bulk.legend(loc="lower right")
    residuals.legend(loc="lower right", markerscale=2)
    plt.show()


def bases(strain, stress, fits):
    """`fits` maps a title to the functions of strain that were fitted, one for each fold."""
    strain, stress = np.asarray(strain), np.asarray(stress)
    grid = np.linspace(strain.min(), strain.max(), 1500)
    panels = _panels(len(fits), width=4, sharey=True)
    for axes, (title, functions) in zip(panels, fits.items(), strict=True):
        axes.scatter(strain, stress, **DATA)
        for function in functions:
            axes.plot(grid, function(grid), linewidth=1)
        axes.set(title=title, ylim=(-10, 45))
        _strain_axis(axes)
    panels[0].set_ylabel(STRESS)
    plt.show()


def leaks(scores):
    """`scores` maps a leak to (what was measured, its honest value, its leaky value)."""
    panels = _panels(len(scores), width=3.5)
    for axes, (leak, (measure, *values)) in zip(panels, scores.items(), strict=True):
        bars = axes.bar(["honest", "leaky"], values, color=["C0", "C1"])
        axes.bar_label(bars, fmt="%.2f", padding=2)
        axes.axhline(0, color="k", linewidth=0.8)
        axes.margins(y=0.12)
        axes.set(title=leak, ylabel=measure)
    plt.show()

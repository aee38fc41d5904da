"""Inputs that students have not seen, and comparisons that several exercises share."""

import numpy as np

from nbassay.testing import Wrong, expect

FOUR_DIGITS = 6e-4  # accepts a value rounded to four significant digits


def tensile_curve(seed: int, rows: int, yield_ksi: float = 50) -> tuple[np.ndarray, np.ndarray]:
    """Strain and stress, much like the lab's curves, in random order."""
    rng = np.random.default_rng(seed)
    strain = rng.uniform(0, 0.017, rows)
    stress = np.minimum(29_900 * strain, yield_ksi + 700 * strain)
    return strain + rng.normal(0, 1e-4, rows), stress + rng.normal(0, 1.5, rows)


def row_numbers(rows, label: str) -> list[int]:
    """Sorted, from a list, array or tensor of row numbers, or a mask that picks the same rows."""
    numbers = np.ravel(rows)
    if numbers.dtype == bool:
        numbers = np.flatnonzero(numbers)
    if numbers.size and numbers.dtype.kind not in "iu":
        raise Wrong(f"{label} should give rows as integer row numbers.", numbers.dtype.kind)
    return sorted(numbers.tolist())


def expect_gap(student, reference, gap: str, higher: str, lower: str) -> None:
    """A positive gap is also right if it follows from the student's own two scores."""
    given = getattr(student, gap)
    try:
        expect(given, getattr(reference, gap), f"`{gap}`", rel=FOUR_DIGITS)
    except Wrong as wrong:
        try:
            own = getattr(student, higher) - getattr(student, lower)
            expect(given, own, f"`{gap}`", rel=FOUR_DIGITS)
        except (Wrong, TypeError):
            raise wrong from None
        if np.any(own <= 0):
            raise

import pytest
from specimens import FRESH, make_split
from unseen import FOUR_DIGITS

from nbassay.testing import Wrong, expect

SPLITS = [make_split(*recipe) for recipe in FRESH]
FAULTS = [fault for fault, _, _ in FRESH]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.part("detective_scores", computed=[name]))
        for name in ("train_r2", "test_r2")
    ],
)
def test_the_scores(student, reference, name):
    expect(getattr(student, name), getattr(reference, name), f"`{name}`", FOUR_DIGITS)


def diagnoses(student):
    return [str(student.diagnose_leak(split)).strip().lower() for split in SPLITS]


@pytest.mark.part("diagnose_leak")
@pytest.mark.parametrize("fault", ["preprocessing", "group", "temporal"])
def test_a_fault_is_named_where_it_is_and_nowhere_else(student, fault):
    named = [diagnosis == fault for diagnosis in diagnoses(student)]
    for said, truth in zip(named, FAULTS, strict=True):
        if said and truth != fault:
            raise Wrong(
                f'`diagnose_leak` says "{fault}" of a split without that fault.', repr(named)
            )
        if truth == fault and not said:
            raise Wrong(f'`diagnose_leak` misses a "{fault}" fault.', repr(named))


@pytest.mark.part("diagnose_leak")
def test_clean_splits_are_acquitted(student):
    given = diagnoses(student)
    pairs = list(zip(given, FAULTS, strict=True))
    if any(truth == "none" != said for said, truth in pairs):
        raise Wrong('`diagnose_leak` does not say "none" of a clean split.', repr(given))
    if not any(said == truth != "none" for said, truth in pairs):
        raise Wrong("`diagnose_leak` cannot tell a faulty split from a clean one.", repr(given))

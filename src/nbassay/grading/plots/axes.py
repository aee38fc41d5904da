"""What a test asks of an axis, and the ways in which a drawn one can be read."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nbassay.grading.plots.panels import DrawnAxis

GREEK = {unicodedata.name(chr(c)).split()[-1].lower(): chr(c) for c in range(0x3B1, 0x3CA)}
SPELLINGS = GREEK | {"lambda": "λ", "percent": "%", "percentage": "%", "pct": "%"}
SPELLINGS |= {f"var{name}": letter for name, letter in GREEK.items()}
SPELLINGS |= {
    f"{prefix}pascal{s}": f"{prefix[0]}pa" for prefix in ("mega", "giga") for s in ("", "s")
}
TYPESETTING = re.compile(r"\\(?:math[a-z]+|text[a-z]*|rm|left|right)(?![a-z])|[${}^*]")
SAYS_LOG = re.compile(r"(?<![a-z])(?:log|ln(?![a-z])|lg(?![a-z]))")
MAY_BE_A_UNIT = re.compile(r"[(\[].*[^\s\-–].*[)\]]|/|\d| in ")
OTHER_FACTORS = (1, 100, 1000, 1e6, 0.01, 0.001, 1e-6)

Drawing = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Fault:
    message: str
    is_certain: bool = True  # if not, the message is for a TA
    is_absence: bool = False


@dataclass(frozen=True)
class Reading:
    """One way in which an axis may show a series' values, and what is amiss if it does."""

    draw: Drawing
    rel: float
    is_log: bool
    faults: tuple[Fault, ...] = ()

    def slack(self, values: np.ndarray) -> np.ndarray:
        """The tolerance of each value, as drawn."""
        size = np.abs(values)
        margin = self.rel * (size if self.is_log else size[np.isfinite(size)].max(initial=0))
        return np.abs(self.draw(values + margin) - self.draw(values)) + 1e-300


class Axis:
    """A label with one of `names`; `units` maps each unit to the factor that gives values in it."""

    def __init__(self, *names: str, units: Mapping[str, float] | None = None, log: bool = False):
        self.names, self.log = names, log
        self.units = {plain(unit): factor for unit, factor in (units or {}).items()}


@functools.lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """One spelling: `$\\sigma$ (MPa$^{2}$)` and `Sigma (MPa²)` both give `σ (mpa2)`."""
    text = TYPESETTING.sub("", unicodedata.normalize("NFKC", text).lower().replace("$", ""))
    text = re.sub(r"[a-z]+", lambda word: SPELLINGS.get(word[0], word[0]), text)
    return " ".join(re.sub(r"[\\_~]", " ", text).replace("−", "-").split())


def mentions(text: str, words: tuple[str, ...]) -> bool:
    """A long word may have any ending; a short one or a symbol must stand alone."""
    text = plain(text)
    return any(
        re.search(rf"(?<![a-z]){re.escape(word)}" + ("(?![a-z])" if len(word) < 4 else ""), text)
        for word in map(plain, words)
    )


def readings(wanted: Axis | None, drawn: DrawnAxis, name: str, rel: float) -> list[Reading]:
    """The fewest faults first."""
    found = []
    for factor, unit_faults in _units(wanted, drawn, name):
        for logarithm, log_faults in _scales(wanted, drawn, name):
            faults = (*_label_faults(wanted, drawn, name), *unit_faults, *log_faults)
            for position in _positions(drawn):
                draw = _composed(factor, logarithm, position)
                found.append(Reading(draw, rel, bool(wanted and wanted.log), faults))
    return sorted(found, key=lambda reading: len(reading.faults))


def _composed(factor: float, logarithm: Drawing, position: Drawing) -> Drawing:
    return lambda values: position(logarithm(factor * values))


def _label_faults(wanted: Axis | None, drawn: DrawnAxis, name: str) -> list[Fault]:
    if wanted and not drawn.label.strip():
        return [Fault(f"The {name} axis has no label.")]
    if wanted and wanted.names and not mentions(drawn.label, wanted.names):
        return [Fault(f"Does the {name} axis's label name {wanted.names[0]}?", is_certain=False)]
    return []


def _units(wanted: Axis | None, drawn: DrawnAxis, name: str) -> Iterator[tuple[float, list[Fault]]]:
    if not wanted or not wanted.units:
        yield 1, []
        return
    label = plain(drawn.label) + " %" * any("%" in text for _, text in drawn.ticks)
    stated = [unit for unit in wanted.units if unit and _states(label, unit)]
    if stated:
        amiss = Fault(f"The unit on the {name} axis is not that of the numbers drawn.")
    elif MAY_BE_A_UNIT.search(SAYS_LOG.sub("", re.sub(r"log ?\d+|\(log[a-z ]*\)", "", label))):
        amiss = Fault(f"Is the {name} axis's unit that of the numbers drawn?", is_certain=False)
    else:
        amiss = Fault(f"The label of the {name} axis does not give the unit of the numbers drawn.")
    right = {wanted.units[unit] for unit in stated or [""] if unit in wanted.units}
    for factor in dict.fromkeys([*wanted.units.values(), *OTHER_FACTORS]):
        is_said = factor in wanted.units.values() and not drawn.label.strip()  # it has no label
        yield factor, [] if factor in right or is_said else [amiss]


def _states(label: str, unit: str) -> bool:
    pattern = re.escape(unit).replace(r"\ ", " ?")
    alone = rf"(?<![a-z]){pattern}(?![a-z0-9])" if unit[0].isalpha() else pattern
    return bool(re.search(alone, re.sub(r"([(\[])(\w+)[)\]](\d)", r"\1\2\3", label)))


def _scales(
    wanted: Axis | None, drawn: DrawnAxis, name: str
) -> Iterator[tuple[Drawing, list[Fault]]]:
    needs_log = bool(wanted and wanted.log)
    says_log = bool(SAYS_LOG.search(plain(drawn.label)))
    is_log = drawn.scale in ("log", "symlog", "asinh", "functionlog")
    linear = Fault(f"The {name} axis should be logarithmic.")
    yield np.asarray, [linear] if needs_log and not is_log else []
    if needs_log or says_log:
        unsaid = Fault(f"The {name} axis shows logarithms, but its label does not say so.")
        for logarithm in (np.log10, np.log, np.log2):
            yield logarithm, [] if says_log else [unsaid]


def _positions(drawn: DrawnAxis) -> Iterator[Drawing]:
    """Values stand at their own positions, or where relabelled ticks say: as bars of a table do."""
    yield np.asarray
    numbered = {}
    for at, text in drawn.ticks:
        if re.fullmatch(r"-?\d+(\.\d*)?(e[-+]?\d{1,2})?", number := plain(text).strip(" %")):
            numbered[float(number)] = at
    if len(numbered) > 1 and any(number != at for number, at in numbered.items()):
        numbers, places = np.array(sorted(numbered.items())).T
        yield lambda values: np.interp(values, _extended(numbers), _extended(places))


def _extended(ticks: np.ndarray) -> np.ndarray:
    """With the first and last steps carried on, since data may lie beyond the outer ticks."""
    first, last = 1000 * np.diff(ticks)[[0, -1]]
    return np.concatenate([[ticks[0] - first], ticks, [ticks[-1] + last]])

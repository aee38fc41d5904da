"""Recognising catalogued mistakes. A hint that does not apply is worse than none."""

from dataclasses import dataclass

from nbassay.grading.catalogue import Entry
from nbassay.grading.comparing import same
from nbassay.grading.verdicts import Verdict


@dataclass(frozen=True)
class Symptoms:
    entry: Entry
    failures: dict[str, Verdict]  # by test

    @classmethod
    def of(cls, entry: Entry, verdicts: list[Verdict]) -> "Symptoms":
        return cls(entry, {v.test: v for v in verdicts if v.state == "failed"})

    @property
    def telling(self) -> bool:
        """A crash or a missing name can have any cause."""
        return any(verdict.evidence is not None for verdict in self.failures.values())

    def shown_by(self, verdicts: list[Verdict]) -> bool:
        given = {v.test: v for v in verdicts if v.state == "failed"}
        return self.telling and all(
            test in given and same(given[test].evidence, known.evidence)
            for test, known in self.failures.items()
        )


def recognise(verdicts: list[Verdict], known: list[Symptoms]) -> list[Symptoms]:
    fitting = [symptoms for symptoms in known if symptoms.shown_by(verdicts)]
    # A mistake that explains more of the failures outranks one that explains some of them.
    best = [a for a in fitting if not any(a.failures.keys() < b.failures.keys() for b in fitting)]
    return [
        one
        for one in best
        if all(
            one.entry.hint == other.entry.hint or one.failures.keys().isdisjoint(other.failures)
            for other in best
        )
    ]

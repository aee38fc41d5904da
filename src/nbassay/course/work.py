"""A student's notebook after it has been matched to the release."""

from dataclasses import dataclass, field
from typing import Any

from nbassay.files import digest


@dataclass(frozen=True)
class WorkCell:
    id: str | None  # the release's cell, or None for one that the student added
    type: str  # code, markdown or raw
    source: str
    attachments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Work:
    # Every cell of the release, once and in its order, with the student's own cells between them.
    # Supplied and check cells are exactly as released.
    cells: tuple[WorkCell, ...]
    # For each part that the student attempted, the positions in `cells` of their answer:
    # its own cells, and those they added for it. An untouched part is absent.
    attempts: dict[str, tuple[int, ...]]
    notes: tuple[str, ...] = ()  # what was repaired, for the student and the TA
    unseen: frozenset[str] = frozenset()  # parts whose question their release did not have
    documents: str = ""  # a digest of the other files that may hold answers, if there are any

    def answer_digest(self, positions: list[int]) -> str:
        cells = [(self.cells[at].source.strip(), self.cells[at].attachments) for at in positions]
        return digest(cells, self.documents)[:16]

"""A student's cells, reduced to what repair needs."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from nbassay.course.assignment import Cell, Notebook, Role
from nbassay.errors import NeedsAttention

MAX_CELLS = 2000
MAX_CODE_CHARACTERS = 1_000_000  # of code that the student wrote; pasted images do not count

ANSWERING = (Role.ANSWER, Role.WRITTEN)
FIXED = (Role.SUPPLIED, Role.CHECK)


@dataclass(eq=False)
class Piece:
    """One cell on its way from the student's notebook to the graded one."""

    type: str
    source: str
    attachments: dict[str, Any] = field(default_factory=dict)
    labels: tuple[str, ...] = ()  # the ids that it carries, the most telling first
    marks: dict[str, Any] = field(default_factory=dict)  # its nbgrader metadata
    place: int | None = None  # in the student's notebook; None for a restored cell
    cell: Cell | None = None  # the released cell that it is
    copy_of: Cell | None = None  # the released cell that it was copied or split from
    between: tuple[int, int] = (0, 0)  # the released cells around it, as the student had it
    is_retired: bool = False  # an earlier release had it, and this one does not
    is_guess: bool = False  # matched by position alone
    inherited: bool = False  # left over from an earlier release: not the student's words

    @property
    def is_blank(self) -> bool:
        return not self.source.strip() and not self.attachments

    @property
    def is_pristine(self) -> bool:
        """Whether nbgrader's checksum shows it to be as some release had it."""
        marks = self.marks
        grade, solution = bool(marks.get("grade")), bool(marks.get("solution"))
        locked = not solution and (grade or bool(marks.get("locked")))
        points = marks.get("points")
        worth = f"{points}.0" if isinstance(points, int) else points
        text = f"{self.source}{self.type}{grade}{solution}{locked}{marks.get('grade_id')}"
        text += f"{worth}" if grade else ""
        hashed = hashlib.md5(text.encode(errors="replace"), usedforsecurity=False)
        is_intact = hashed.hexdigest() == marks.get("checksum")
        return is_intact and not self.attachments_beyond(self.source)

    @property
    def is_untouched(self) -> bool:
        return self.is_blank or (self.cell is not None and self.is_same_as(self.cell))

    def is_same_as(self, cell: Cell) -> bool:
        return same_text(self.source, cell.source) and not self.attachments_beyond(cell.source)

    def attachments_beyond(self, text: str) -> dict[str, Any]:
        """The pictures that this text does not show."""
        return {
            k: v
            for k, v in self.attachments.items()
            if f"attachment:{quote(k, errors='replace')}" not in text
        }

    def stands_for(self, roles: tuple[Role, ...]) -> bool:
        return self.cell is not None and self.cell.role in roles


def same_text(one: str, other: str) -> bool:
    return one == other or lines_of(one) == lines_of(other)


@lru_cache(maxsize=512)  # every notebook repeats the release's long set-up cell
def lines_of(text: str) -> tuple[str, ...]:
    """Without blank lines and trailing spaces, which editors change unasked."""
    return tuple(line.rstrip() for line in text.split("\n") if line.strip())


def mapping(holder: Any, key: str) -> dict[str, Any]:
    """An optional object in the student's JSON, which may hold anything."""
    value = holder.get(key)
    return value if isinstance(value, dict) else {}


def read_pieces(notebook: Notebook) -> list[Piece]:
    cells = notebook["cells"]
    if len(cells) > MAX_CELLS:
        raise NeedsAttention(f"The notebook has {len(cells)} cells; the limit is {MAX_CELLS}.")
    return [_piece(cell, place) for place, cell in enumerate(cells)]


def _piece(cell: Any, place: int) -> Piece:
    source = _text(cell.get("source") or "") if isinstance(cell, dict) else None
    if source is None:
        raise NeedsAttention(
            f"Cell {place + 1} of the notebook is corrupt: it holds no text. Ask for a new copy."
        )
    metadata = mapping(cell, "metadata")
    marks = mapping(metadata, "nbgrader")
    labels = marks.get("grade_id"), cell.get("id"), metadata.get("id")  # the last is Colab's
    files = mapping(cell, "attachments")
    return Piece(
        type=cell["cell_type"] if cell.get("cell_type") in ("code", "raw") else "markdown",
        source=re.sub(r"\r\n?", "\n", source),
        attachments={
            name: {
                kind: text for kind, data in mapping(files, name).items() if (text := _text(data))
            }
            for name in files
        },
        labels=tuple(label for label in labels if isinstance(label, str)),
        marks=marks,
        place=place,
    )


def _text(stored: Any) -> str | None:
    """Notebooks store text as a string or as a list of lines."""
    try:
        return (
            (stored if isinstance(stored, str) else "".join(stored))
            .encode(errors="replace")
            .decode()
        )
    except TypeError:
        return None

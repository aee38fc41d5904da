"""catalogue.toml: known mistakes and correct alternatives, as small edits of the master."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbassay.course.assignment import Assignment
from nbassay.course.rubric import read_toml
from nbassay.course.settings import did_you_mean
from nbassay.errors import Refusal

CATALOGUE_FILE = "catalogue.toml"
FIELDS = {"mistake": {"part", "name", "edits", "hint"}, "alternative": {"part", "name", "edits"}}


@dataclass(frozen=True)
class Entry:
    kind: str  # mistake or alternative
    part: str
    name: str
    hint: str
    edited: dict[str, str]  # the new text of the cells that it changes


def read_catalogue(tests: Path, assignment: Assignment) -> list[Entry]:
    path = tests / CATALOGUE_FILE
    entries: dict[tuple[str, str], Entry] = {}
    for kind, tables in read_toml(path).items():
        if kind not in FIELDS or not isinstance(tables, list):
            raise Refusal(f"{path}: write [[mistake]] or [[alternative]], not [{kind}].")
        for number, table in enumerate(tables, 1):
            try:
                entry = _entry(kind, table, assignment)
                if entries.setdefault((entry.part, entry.name), entry) is not entry:
                    raise ValueError("has the same part and name as another. Rename one")
            except (TypeError, ValueError) as error:
                raise Refusal(f"{path}: {kind} {table.get('name', number)!r} {error}.") from error
    return list(entries.values())


def _entry(kind: str, table: dict[str, Any], assignment: Assignment) -> Entry:
    if table.keys() != FIELDS[kind] or not all(table.values()):
        raise ValueError(f"needs exactly these fields: {', '.join(sorted(FIELDS[kind]))}")
    parts = {part.id: part for part in assignment.parts if part.automatic}
    if table["part"] not in parts:
        hint = did_you_mean(str(table["part"]), parts).rstrip("?")
        raise ValueError(f"names {table['part']!r}, which is no automatic part.{hint}".rstrip("."))
    sources = {cell: assignment.by_id[cell].solution for cell in parts[table["part"]].answers}
    edited = dict(sources)
    for edit in table["edits"]:
        if not isinstance(edit, list) or [type(text) for text in edit] != [str, str]:
            raise ValueError("needs edits like [['old text', 'new text']]")
        old, new = edit
        if (count := sum(source.count(old) for source in edited.values())) != 1:
            raise ValueError(
                f"replaces {old!r}, which its part's answer has {count} times, not once"
            )
        edited = {cell: source.replace(old, new) for cell, source in edited.items()}
    changed = {cell: source for cell, source in edited.items() if source != sources[cell]}
    return Entry(kind, table["part"], table["name"], table.get("hint", ""), changed)

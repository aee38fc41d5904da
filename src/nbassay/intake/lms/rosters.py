"""A gradebook export or class list, read as it comes or as a spreadsheet saved it again."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from nbassay.errors import Refusal
from nbassay.intake.lms.layouts import BRIGHTSPACE, CANVAS, MOODLE, PLAIN
from nbassay.intake.lms.names import squashed

ROSTER_MB = 20
HEADER_WITHIN = 30  # lines
WORKSHEET = "worksheet"  # Moodle's offline grading worksheet, which belongs to one assignment

# What a column is called, without case and spaces. The first that is present counts.
COLUMNS = {
    "number": ("orgdefinedid", "sisuserid", "idnumber", "studentnumber", "studentid", "sid"),
    "username": ("username", "sisloginid", "login", "netid"),
    "email": ("email", "emailaddress", "studentemail"),
    "first": ("firstname", "givenname", "forename"),
    "last": ("lastname", "surname", "familyname"),
    "name": ("fullname", "student", "name", "studentname"),
    "id": ("id",),
    "identifier": ("identifier",),
}
DEMO_STUDENTS = {CANVAS: {"teststudent"}, BRIGHTSPACE: {"demostudent", "zzdemozzstudent"}}
ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
# Brightspace's # and a spreadsheet's ' or ="..." protect leading zeros; pandas writes 12 as 12.0.
WRAPPING = re.compile(r"""^(?:#|'(?=\d)|="(.*)"$|(\d+)\.0$)""")
NOTHING = {"", "n/a", "null", "none"}

Row = dict[str, str]


@dataclass(frozen=True)
class Person:
    first: str = ""
    last: str = ""
    # By kind: id, username, email, number, canvas, or moodle/<assignment>.
    ids: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip()


@dataclass(frozen=True)
class Sheet:
    """What an import file must copy from the export."""

    kind: str
    separator: str
    header: list[str]
    maxima: Row  # Canvas's Points Possible row

    def column(self, *names: str) -> str:
        """The title of the first of these that is present, or an empty string."""
        titles = {squashed(title): title for title in reversed(self.header)}
        return next((titles[squashed(n)] for n in names if squashed(n) in titles), "")


@dataclass(frozen=True)
class Member:
    person: Person
    row: Row
    line: int


@dataclass(frozen=True)
class Roster:
    path: Path
    sheet: Sheet
    members: list[Member]


def participant_kind(assignment: str) -> str:
    """Moodle numbers its participants anew for each assignment."""
    return f"{MOODLE}/{assignment}"


def read_roster(path: Path, assignment: str) -> Roster:
    try:
        sheet, lines = _open_table(path)
        columns = {key: sheet.column(*names) for key, names in COLUMNS.items()}
        members = []
        for line, cells in lines:
            row = _row(sheet, cells, f"{path.name}, line {line}")
            if squashed(row.get(columns["name"] or columns["last"], "")) == "pointspossible":
                sheet.maxima.update(row)
            elif any(cells) and cells[: len(sheet.header)] != sheet.header:
                values = {key: _value(row.get(title, "")) for key, title in columns.items()}
                members.append(Member(_person(values, sheet.kind, assignment), row, line))
    except csv.Error as error:
        raise Refusal(f"{path.name} is not valid CSV ({error}). Export it again.") from error
    return Roster(path, sheet, _distinct(path, [m for m in members if _is_student(m, sheet)]))


def _open_table(path: Path) -> tuple[Sheet, Iterator[tuple[int, list[str]]]]:
    if path.stat().st_size > ROSTER_MB * 2**20:
        raise Refusal(f"{path.name} passes the limit of {ROSTER_MB} MB. Export fewer columns.")
    try:
        text = unicodedata.normalize("NFC", path.read_text("utf-8-sig"))
    except UnicodeError:
        raise Refusal(
            f'{path.name} is not CSV in UTF-8. Export it again as CSV, or save it as "CSV UTF-8".'
        ) from None
    found = []
    for separator in ",;\t|":
        lines = _lines(text, separator)
        for line, cells in islice(lines, HEADER_WITHIN):
            if kind := _kind(cells):
                found.append((-len(cells), line, Sheet(kind, separator, cells, {}), lines))
                break
    if not found:
        raise Refusal(
            f"{path.name} has no row of column titles with OrgDefinedId, Username, ID, ID number, "
            "Identifier or Email. Export the gradebook again with one of them, in English."
        )
    return min(found, key=lambda candidate: candidate[:2])[2:]


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [cell.strip() for cell in cells]


def _kind(cells: list[str]) -> str:
    """Empty unless these are the column titles."""
    titles = set(map(squashed, cells))
    if {"identifier", "grade"} <= titles:
        return WORKSHEET
    if "id" in titles and titles & {"student", "lastname"} and "section" in titles:
        return CANVAS
    if titles & {"orgdefinedid", "endoflineindicator"}:
        return BRIGHTSPACE
    if {"emailaddress", "idnumber"} <= titles or "lastdownloadedfromthiscourse" in titles:
        return MOODLE
    known = (name for key in ("number", "username", "email", "id") for name in COLUMNS[key])
    return PLAIN if titles.intersection(known) else ""


def _row(sheet: Sheet, cells: list[str], where: str) -> Row:
    if any(cells[len(sheet.header) :]):
        raise Refusal(
            f"{where} has more cells than there are column titles. "
            f"Put quotes round any value that holds {sheet.separator!r}, or export the file again."
        )
    padded = cells + [""] * len(sheet.header)
    return dict(reversed(list(zip(sheet.header, padded, strict=False))))


def _value(cell: str) -> str:
    text = "".join(filter(str.isprintable, " ".join(cell.split())))
    return WRAPPING.sub(r"\1\2", text) if squashed(text) else ""


def _person(values: Row, kind: str, assignment: str) -> Person:
    first, last = values["first"], values["last"]
    if not (first or last):
        last, comma, first = (part.strip() for part in values["name"].partition(","))
        if not comma:
            first, _, last = values["name"].rpartition(" ")
    ids = {key: values[key] for key in ("username", "email", "number")}
    if kind == WORKSHEET:
        ids[participant_kind(assignment)] = "".join(re.findall(r"\d+$", values["identifier"]))
    else:
        ids[CANVAS if kind == CANVAS else "id"] = values["id"]
    return Person(first, last, {key: v for key, v in ids.items() if v.lower() not in NOTHING})


def _is_student(member: Member, sheet: Sheet) -> bool:
    """Not a demo student, a row of totals or a note."""
    person = member.person
    if squashed(person.name) in DEMO_STUDENTS.get(sheet.kind, ()):
        return False
    if sheet.kind == CANVAS:
        return any(c.isdigit() for c in person.ids.get(CANVAS, "")) or len(person.ids) > 1
    words_alone = all(" " in value or squashed(value) == "total" for value in person.ids.values())
    return not words_alone or bool(person.first and person.last and not person.ids)


def _distinct(path: Path, members: list[Member]) -> list[Member]:
    """A student in two sections is listed twice; two students with one id are a fault."""
    kept, owners = [], dict[tuple[str, str], Member]()
    for member in members:
        where, person = f"{path.name}, line {member.line}", member.person
        if not person.ids:
            raise Refusal(f"{where}: {person.name} has no id or email. Add one, or remove the row.")
        for value in filter(ROUNDED.fullmatch, person.ids.values()):
            raise Refusal(
                f"{where}: a spreadsheet rounded an id to {value}. Export the file again."
            )
        keys = [(kind, value.casefold()) for kind, value in person.ids.items()]
        twin = next((owners[key] for key in keys if key in owners), None)
        if twin and twin.person != person:
            shared = next(value for kind, value in keys if (kind, value) in owners)
            raise Refusal(f"{where} has {shared!r}, as line {twin.line} does. Correct one of them.")
        if not twin:
            kept.append(member)
            owners.update(dict.fromkeys(keys, member))
    if not kept:
        raise Refusal(f"{path.name} lists no students. Export the gradebook again.")
    return kept

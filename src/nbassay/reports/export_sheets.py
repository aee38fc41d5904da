"""The rows of a grade file, in the form that each system imports."""

import csv
import io
import re
from dataclasses import dataclass, field

from nbassay.course.settings import did_you_mean
from nbassay.errors import Refusal
from nbassay.intake.lms.layouts import BRIGHTSPACE, CANVAS
from nbassay.intake.lms.names import squashed
from nbassay.intake.lms.rosters import WORKSHEET, Person, Row, Sheet
from nbassay.reports.standings import Standing, Standings, State

# A spreadsheet set to another separator starts a cell after a semicolon or a tab too.
FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+@-])")
HARMLESS = re.compile(r"-|-?\d+([.,]\d+)?")

# 100, 12.50, 12,50 or 1,000.00; not 1,000, which has two senses.
AMOUNT = re.compile(r"(?!\d+,\d{3}$)(\d+|\d{1,3}(?:[., ]\d{3})+(?=[.,]))(?:[.,](\d+))?")
BRIGHTSPACE_ITEM = re.compile(r"(?P<title>.+) Points Grade(?: <.*>)?", re.IGNORECASE)
BRIGHTSPACE_MAXIMUM = re.compile(r"MaxPoints:([\d.,]+)", re.IGNORECASE)
CANVAS_ITEM = re.compile(r"(?P<title>.+) \(\d+\)")
MOODLE_ITEM = re.compile(r"Assignment: (?P<title>.+?)(?: \(Real\))?", re.IGNORECASE)


@dataclass
class Table:
    rows: list[list[str]]
    separator: str = ","
    notes: list[str] = field(default_factory=list)

    def as_csv(self) -> str:
        text = io.StringIO()
        text.write("\ufeff")  # without it, Excel garbles accents
        writer = csv.writer(text, delimiter=self.separator)
        writer.writerows([as_text(cell) for cell in row] for row in self.rows)
        return text.getvalue()


def as_text(cell: str) -> str:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    return cell if HARMLESS.fullmatch(cell) else FORMULA.sub(r"\1'", cell)


def number(value: float | None, places: int = 6) -> str:
    return "" if value is None else f"{value:.{places}f}".rstrip("0").rstrip(".")


def plain_table(standings: Standings, people: dict[str, Person]) -> Table:
    several = len({part.notebook for part in standings.parts}) > 1
    parts = [f"{part.notebook}/{part.id}" if several else part.id for part in standings.parts]
    header = ["student", "name", "email", "student_number", "status", "grade", "max"]
    rows = [[*header, "score", "late_penalty", "days_late", "submitted", *parts]]
    for id, standing in standings.students.items():
        student, timing = standing.student, standing.timing
        ids, done = people.get(id, Person()).ids, standing.total is not None
        sums = [standing.score, standing.penalty, timing.days_late]
        scores = [part.score for part in standing.parts] if done else [None] * len(parts)
        rows.append(
            [
                *(id, student.name, student.email or "", ids.get("number", ""), standing.state),
                *(number(standing.total), number(standings.maximum)),
                *(number(value if done else None) for value in sums),
                timing.submitted.isoformat(timespec="seconds") if timing.submitted else "",
                *map(number, scores),
            ]
        )
    return Table(rows)


@dataclass(frozen=True)
class Entry:
    """One student of the roster."""

    person: Person
    row: Row  # as exported
    standing: Standing | None


@dataclass
class ImportFile:
    standings: Standings
    sheet: Sheet
    entries: list[Entry]
    column: str  # as the TA named it, or empty
    notes: list[str] = field(default_factory=list)

    def table(self) -> Table:
        writers = {BRIGHTSPACE: self._brightspace, CANVAS: self._canvas, WORKSHEET: self._worksheet}
        rows = writers.get(self.sheet.kind, self._moodle_gradebook)()
        return Table(rows, ";" if self._uses_decimal_comma() else ",", self.notes)

    def _brightspace(self) -> list[list[str]]:
        titles = {"number": "OrgDefinedId", "username": "Username"}
        titles = {kind: title for kind, title in titles.items() if self.sheet.column(title)}
        if not titles:
            raise Refusal("Brightspace needs OrgDefinedId or Username. Give a roster that has one.")
        item = self._item(BRIGHTSPACE_ITEM, "{} Points Grade")
        grades = self._grades("".join(BRIGHTSPACE_MAXIMUM.findall(item)))
        rows = [[*titles.values(), item, "End-of-Line Indicator"]]
        for entry, grade in zip(self.entries, grades, strict=True):
            rows.append([*(f"#{entry.person.ids.get(kind, '')}" for kind in titles), grade, "#"])
        return rows

    def _canvas(self) -> list[list[str]]:
        wanted = ("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID")
        wanted_too = ("Integration ID", "Root Account", "Section")
        titles = {name: self.sheet.column(name) for name in wanted + wanted_too}
        titles = {name: title for name, title in titles.items() if title}
        item = self._item(CANVAS_ITEM, "{}")
        maximum = self.sheet.maxima.get(item, "")
        blanks = [""] * (len(titles) - 1)
        points = maximum or self._local(number(self.standings.maximum))
        rows = [[*titles, item], ["    Points Possible", *blanks, points]]
        for entry, grade in zip(self.entries, self._grades(maximum), strict=True):
            ids = {"ID": CANVAS, "SIS User ID": "number"}  # as they were before any spreadsheet
            row = {name: entry.row.get(title, "") for name, title in titles.items()}
            row |= {name: entry.person.ids.get(ids[name], "") for name in ids if name in row}
            excused = entry.standing and entry.standing.state is State.EXCUSED
            rows.append([*row.values(), "EX" if excused else self._local(grade)])
        return rows

    def _worksheet(self) -> list[list[str]]:
        sheet = self.sheet
        if not sheet.column("Last modified (grade)"):
            raise Refusal(
                'Moodle needs the worksheet\'s column "Last modified (grade)". Give it whole.'
            )
        maxima = (entry.row.get(sheet.column("Maximum Grade"), "") for entry in self.entries)
        rows = [sheet.header]
        for entry, grade in zip(self.entries, self._grades(max(maxima)), strict=True):
            row = entry.row | {sheet.column("Grade"): grade}
            rows.append([row.get(title, "") for title in sheet.header])
            if grade and squashed(row.get(sheet.column("Grade can be changed"), "")) == "no":
                self.notes.append(f"Moodle will skip {entry.person.name}, whose grade is locked.")
        return rows

    def _moodle_gradebook(self) -> list[list[str]]:
        rows = [["Email address", "ID number", self._item(MOODLE_ITEM, "{}")]]
        for entry, grade in zip(self.entries, self._grades(""), strict=True):
            rows.append([*(entry.person.ids.get(kind, "") for kind in ("email", "number")), grade])
        self.notes.append("The roster is no grading worksheet, so import this in the gradebook.")
        return rows

    def _item(self, form: re.Pattern[str], new: str) -> str:
        """The title of the column for these grades."""
        wanted = self.column or self.standings.assignment
        items = {title: m["title"] for title in self.sheet.header if (m := form.fullmatch(title))}
        found = [title for title, name in items.items() if squashed(name) == squashed(wanted)]
        if wanted in items or len(found) == 1:
            return wanted if wanted in items else found[0]
        options = ", ".join(map(repr, found or items.values()))
        if found:
            raise Refusal(f"Several grade items fit: {options}. Name one with --column.")
        if items and self.column:
            raise Refusal(
                f"The roster has no grade item {wanted!r}.{did_you_mean(wanted, items.values())} "
                f"It has {options}. For a newer item, give collect a fresh roster."
            )
        choice = f" To fill an existing one, name it with --column: {options}." if items else ""
        self.notes.append(f"The import will offer {wanted!r} as a new grade item.{choice}")
        return new.format(wanted)

    def _grades(self, written_maximum: str) -> list[str]:
        """In proportion to the maximum that the LMS has, where the export gives it."""
        ours = self.standings.maximum
        theirs = _amount(written_maximum) if written_maximum else ours
        if not (theirs and ours):  # extra credit
            theirs = ours = 1
        elif theirs != ours:
            self.notes.append(f"Grades are scaled from {number(ours)} points to {number(theirs)}.")
        elif not written_maximum:
            self.notes.append(f"Grades are out of {number(ours)}: give the item that maximum.")
        totals = (entry.standing.total if entry.standing else None for entry in self.entries)
        return [number(None if total is None else total * theirs / ours, 4) for total in totals]

    def _uses_decimal_comma(self) -> bool:
        """Canvas reads numbers as it writes them for this user."""
        return any(re.fullmatch(r"[\d.]+,\d\d?", points) for points in self.sheet.maxima.values())

    def _local(self, grade: str) -> str:
        return grade.replace(".", ",") if self._uses_decimal_comma() else grade


def _amount(written: str) -> float:
    if not (match := AMOUNT.fullmatch(written)):
        raise Refusal(
            f"The roster gives the item's maximum as {written!r}. Make the item one that is graded "
            "in points, and give collect a fresh roster."
        )
    return float(re.sub(r"\D", "", match[1]) + f".{match[2] or 0}")

"""What the marking page reads and does, as plain data. It knows nothing of HTTP."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from nbassay.course.folder import Course
from nbassay.course.policy import is_excused
from nbassay.course.rubric import Item, Rubric, read_rubrics
from nbassay.course.settings import CONFIG_FILE
from nbassay.errors import Refusal
from nbassay.files import digest
from nbassay.gradebook import marks, rubrics
from nbassay.gradebook.book import Gradebook
from nbassay.gradebook.marks import Choice, Conflict, Marked
from nbassay.gradebook.outline import PartOutline, read_outline
from nbassay.gradebook.rubrics import Items, PartKey
from nbassay.gradebook.slots import Slot, read_comments
from nbassay.marking import presence, questions
from nbassay.marking.answers import Answer, Answers, in_order_of_likeness
from nbassay.marking.questions import Json
from nbassay.reports import markup, pages
from nbassay.reports.pages import Handout
from nbassay.reports.standings import standings

FEW = 10  # students; more are read quicker with the whole class than one by one


class Desk:
    """Students and parts are known to the page by keys, which say nothing of who is who."""

    def __init__(self, book: Gradebook, assignment: str) -> None:
        self.book, self.course, self.assignment = book, book.course, assignment
        self.answers = Answers(self.course, assignment)
        self._keys: dict[Any, str] = {}
        self._meanings: dict[str, Any] = {}
        self.reload()

    def reload(self) -> None:
        """Takes up what has changed in the course since the last queue was opened."""
        if (self.course.root / CONFIG_FILE).is_file():
            self.course = Course.find(self.course.root)
        rubrics.adopt_rubric_file(self.book, self.assignment)
        self.handout = Handout.load(self.course, self.assignment)
        self.guides = read_rubrics(self.course.tests(self.assignment))
        self.roster = self.book.students()
        with self.book.reading() as db:
            self.outline = {(p.notebook, p.id): p for p in read_outline(db, self.assignment)}
        for student in self.roster:
            self.key(student)
        for part in self.outline:
            self.key(part)

    def key(self, name: str | PartKey) -> str:
        if name not in self._keys:
            key = digest(self.assignment, name)[:12]
            self._meanings[key], self._keys[name] = name, key
        return self._keys[name]

    def student(self, key: str) -> str:
        return self._meaning(key, self.roster)

    def part(self, key: str) -> PartKey:
        return self._meaning(key, self.outline)

    def _meaning(self, key: str, known: dict) -> Any:
        if self._meanings.get(key) not in known:
            raise Refusal("That student or part is not in this assignment. Reload the page.")
        return self._meanings[key]

    def overview(self) -> Json:
        self.reload()
        with self.book.reading() as db:
            everything = self._read(db)
        queues = {name: self._members(name, everything) for name in ("undecided", "flagged")}
        attention = self._members("attention", everything)
        by_part = defaultdict(list)
        for marked in self._members("part", everything):
            by_part[marked.slot.notebook, marked.slot.part].append(marked.slot)
        return {
            "parts": [self._progress(part, by_part[key]) for key, part in self.outline.items()],
            "attention": len({m.slot.student for m in attention if _waits(m.slot)}),
            **{name: sum(_waits(m.slot) for m in members) for name, members in queues.items()},
        }

    def _progress(self, part: PartOutline, slots: list[Slot]) -> Json:
        scores = [slot.score for slot in slots if not _waits(slot) and slot.score is not None]
        has_begun = len(scores) == len(slots) or any(slot.manual is not None for slot in slots)
        mean = sum(scores) / len(scores) if scores and (has_begun or part.automatic) else None
        return self._heading(part) | {"total": len(slots), "done": len(scores), "mean": mean}

    def _heading(self, part: PartOutline) -> Json:
        return {
            "key": self.key((part.notebook, part.id)),
            "title": markup.line(self.handout.heading(part.id)),
            "max": part.max,
            "automatic": part.automatic,
        }

    def students(self) -> list[Json]:
        return [
            {"key": self.key(id), "name": pages.who(standing.student)}
            | {"state": standing.state, "total": standing.total, "graded": bool(standing.parts)}
            for id, standing in standings(self.course, self.assignment).students.items()
        ]

    def queue(self, kind: str, key: str) -> Json:
        """`kind` is part or student, with its key; or undecided, flagged or attention."""
        self.reload()
        student = self.student(key) if kind == "student" else None
        part = self.part(key) if kind == "part" else None
        with self.book.reading() as db:
            change, items = marks.last_change(db), rubrics.read_items(db, self.assignment)
            members = self._members(kind, self._read(db, student, part))
        rows = self._arranged(members, by_student=kind in ("student", "attention"))
        keys = dict.fromkeys(self.part(row["part"]) for row in rows)
        parts = {self.key(key): self._question(self.outline[key], items) for key in keys}
        written = [self.key(key) for key, part in self.outline.items() if not part.automatic]
        return {"rows": rows, "parts": parts, "change": change, "written": written}

    def _read(
        self, db: Connection, student: str | None = None, part: PartKey | None = None
    ) -> list[Marked]:
        found = marks.read_marks(db, self.assignment, student, part[1] if part else None)
        return [marked for marked in found if not part or marked.slot.notebook == part[0]]

    def _members(self, kind: str, found: list[Marked]) -> list[Marked]:
        if kind == "student":
            return found
        students = {marked.slot.student for marked in found}
        students -= {s for s in students if is_excused(self.course.settings, self.assignment, s)}
        troubled = {student for student in students if self.answers.of(student).needs_attention}
        chosen = troubled if kind == "attention" else students - troubled
        found = [marked for marked in found if marked.slot.student in chosen]
        if kind == "undecided":
            automatic = {key for key, part in self.outline.items() if part.automatic}
            return [m for m in found if m.slot.auto is None and m.slot[1:3] in automatic]
        return [marked for marked in found if marked.slot.flag or kind != "flagged"]

    def _arranged(self, members: list[Marked], by_student: bool) -> list[Json]:
        places = {key: place for place, key in enumerate(self.outline)}
        members = sorted(members, key=lambda m: (self.key(m.slot.student), places[m.slot[1:3]]))
        if by_student:
            return [self._row(marked) for marked in members]
        # Within a part: what a person must decide, then the grader's scores from the lowest.
        shelves: dict[tuple, dict[str, Marked]] = defaultdict(dict)
        for marked in members:
            slot = marked.slot
            shelves[places[slot[1:3]], slot.auto is not None, slot.auto][slot.student] = marked
        rows: list[Json] = []
        for _, shelf in sorted(shelves.items()):
            answers = {student: self._answer(marked.slot) for student, marked in shelf.items()}
            for alike in in_order_of_likeness({s: a.text if a else "" for s, a in answers.items()}):
                rows += [self._row(shelf[student]) for student in alike]
        return rows

    def _answer(self, slot: Slot) -> Answer | None:
        return self.answers.of(slot.student).answers.get((slot.notebook, slot.part))

    def _row(self, marked: Marked) -> Json:
        slot, mark, answer = marked.slot, marked.mark, self._answer(marked.slot)
        known = self.roster.get(slot.student)
        decided = vars(mark.choice) | {
            "content": answer.digest[:16] if answer else self.key(slot.student),
            "auto": slot.auto,
            "manual": slot.manual,
            "flag": slot.flag,
        }
        return decided | {
            "seen": digest(decided, slot.max)[:16],
            "id": self._id(*slot[:3]),
            "student": self.key(slot.student),
            "part": self.key((slot.notebook, slot.part)),
            "name": pages.who(known) if known else slot.student,
            "marker": mark.marker,
            "time": mark.time,
            "extra": slot.extra_credit,
        }

    def _id(self, student: str, notebook: str, part: str) -> str:
        return f"{self.key(student)}/{self.key((notebook, part))}"

    def _question(self, part: PartOutline, items: dict[PartKey, Items]) -> Json:
        return {
            **self._heading(part),
            **questions.prompt_and_model(self.handout, part.id),
            **questions.rubric(items.get((part.notebook, part.id), ())),
            "words": self.guides.get(part.id, Rubric()).words,
        }

    def answer(self, student_key: str, part_key: str) -> Json:
        student, part = self.student(student_key), self.part(part_key)
        submission = self.answers.of(student)
        files = [path.name for path in submission.files] if submission.has_other_files else []
        about = {"notes": submission.notes, "files": files, "attention": submission.needs_attention}
        if (answer := submission.answers.get(part)) is None:
            return about | {"html": "", "values": {}}
        html, context = self.answers.render(student, part, answer)
        result = answer.result
        return about | {
            "html": html,
            "context": context,
            "formulas": markup.typed_formulas(answer.text) if result.automatic else "",
            "words": None if result.automatic else markup.count_words(answer.text),
            "values": result.values,
            "remarks": self._remarks(student, self.outline[part]),
            "note": result.note,
            "message": "" if result.score is None else markup.markdown(result.message),
        }

    def _remarks(self, student: str, part: PartOutline) -> list[str]:
        """Formgrader takes comments on the code above a test cell, rather than on the part."""
        if not part.answers:
            return []
        with self.book.reading() as db:
            comments = read_comments(db, self.assignment, student)
        return list(
            filter(None, (comments.get((student, part.notebook, id)) for id in part.answers))
        )

    def save(self, marker: str, seen: dict[str, str], choice: Choice, rubric: str) -> Json:
        """Marks a group's answers, all or none. `seen` and `rubric` say what the page showed."""
        with self.book.writing() as db:
            group = self._find(db, seen)
            (part,) = {marked.slot[1:3] for marked in group}
            items = rubrics.read_items(db, self.assignment).get(part, ())
            questions.check_version(items, rubric)
            for marked, row in zip(group, map(self._row, group), strict=True):
                if row["seen"] != seen[row["id"]]:
                    raise Conflict(_what_happened(marked, marker))
            changes = [(marked, marks.give(marked, choice, items, marker)) for marked in group]
            for old, new in changes:
                overrides = old.slot.auto is not None and new.score not in (None, old.slot.auto)
                if self.outline[part].automatic and overrides and not new.choice.comment:
                    raise Refusal("Give a reason for changing the automatic mark.")
            action = marks.store(db, self.assignment, changes, marker)
            return {"action": action, "rows": list(map(self._row, self._find(db, seen)))}

    def undo(self, marker: str, action: str) -> Json:
        with self.book.writing() as db:
            items, changes = rubrics.read_items(db, self.assignment), []
            for old, new in marks.undone(db, self.assignment, action, marker):
                if new.choice.ticked:  # their points may have changed since
                    new = replace(new, score=new.choice.score(items[old.slot[1:3]], old.slot.max))
                changes.append((old, new))
            marks.store(db, self.assignment, changes, marker)
            ids = [self._id(*old.slot[:3]) for old, _ in changes]
            return {"rows": list(map(self._row, self._find(db, ids)))}

    def change_rubric(self, marker: str, part_key: str, items: list[Item], rubric: str) -> Json:
        part = self.part(part_key)
        with self.book.writing() as db:
            old = rubrics.read_items(db, self.assignment).get(part, ())
            questions.check_version(old, rubric)
            questions.check_edit(old, items, self.outline[part].max)
            return {"rescored": rubrics.change_items(db, self.assignment, part, items, marker)}

    def news(self, marker: str, since: int) -> Json:
        """What has changed since the page last asked, and what other TAs have open."""
        with self.book.reading() as db:
            changed = marks.changed_since(db, self.assignment, since)
            ids = [self._id(*key) for key in changed]
            items = rubrics.read_items(db, self.assignment)
            return {
                "change": marks.last_change(db),
                "rows": list(map(self._row, self._find(db, ids, strict=False))),
                "rubrics": {
                    self.key(part): questions.rubric(entries) for part, entries in items.items()
                },
                "open": presence.open_elsewhere(db, self.assignment, marker),
            }

    def announce(self, marker: str, ids: list[str]) -> None:
        with self.book.writing() as db:
            presence.announce(db, self.assignment, marker, ids)

    def _find(self, db: Connection, ids: Iterable[str], strict: bool = True) -> list[Marked]:
        wanted = defaultdict(set)
        for student_key, _, part_key in (id.partition("/") for id in ids):
            wanted[self._meanings.get(part_key)].add(self._meanings.get(student_key))
        found = []
        for part, students in wanted.items():
            if part in self.outline and None not in students:
                for only in students if len(students) <= FEW else [None]:
                    found += [m for m in self._read(db, only, part) if m.slot.student in students]
        if strict and len(found) != sum(map(len, wanted.values())):
            raise Conflict("That answer is no longer in the gradebook.")
        return found


def _waits(slot: Slot) -> bool:
    return slot.score is None or bool(slot.flag)


def _what_happened(marked: Marked, marker: str) -> str:
    mark = marked.mark
    if mark.marker in ("", marker) or mark.flag:
        return "This answer or its mark has changed since you opened it."
    given = "changed its comment" if mark.score is None else f"gave it {mark.score:g}"
    return f"While you had this answer open, {mark.marker} {given}."

"""collected/students.json: who is in the course, under ids that never change."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbassay.course.folder import Course
from nbassay.errors import Refusal
from nbassay.files import write_atomically
from nbassay.intake.lms.layouts import CANVAS
from nbassay.intake.lms.names import safe_id, spellings, squashed, unused
from nbassay.intake.lms.rosters import WORKSHEET, Person, Roster, Row, Sheet, participant_kind

FORMAT = 1
FIRMEST_FIRST = (CANVAS, "id", "number", "username", "email")


def read_record(path: Path) -> dict[str, Any]:
    """One of collect's own files; empty if there is none yet."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise Refusal(f"{path} is damaged ({error}). Restore it from a copy.") from error
    if record.pop("format") > FORMAT:
        raise Refusal(f"{path} comes from a newer nbassay. Upgrade this one.")
    return record


def write_record(path: Path, record: object) -> None:
    for draft in path.parent.glob(f".{path.name}.*.draft"):  # left by a run that was killed
        draft.unlink()
    write_atomically(path, json.dumps({"format": FORMAT, **vars(record)}, default=vars) + "\n")


def sheet_key(kind: str, assignment: str) -> str:
    return participant_kind(assignment) if kind == WORKSHEET else kind


@dataclass
class ClassList:
    people: dict[str, Person] = field(default_factory=dict)
    enrolled: list[str] = field(default_factory=list)  # on the latest roster
    # The latest export of each kind, and the row of each student who was ever in one.
    sheets: dict[str, Sheet] = field(default_factory=dict)
    rows: dict[str, dict[str, Row]] = field(default_factory=dict)
    senders: dict[str, str] = field(default_factory=dict)  # LMS accounts that a TA has assigned

    @classmethod
    def load(cls, course: Course) -> "ClassList":
        record = read_record(course.root / "collected" / "students.json")
        people = {id: Person(**person) for id, person in record.pop("people", {}).items()}
        sheets = {key: Sheet(**sheet) for key, sheet in record.pop("sheets", {}).items()}
        return cls(people=people, sheets=sheets, **record)

    def save(self, course: Course) -> None:
        write_record(course.root / "collected" / "students.json", self)

    def label(self, id: str) -> str:
        name = self.people.get(id, Person()).name
        return f"{id} ({name})" if name and name != id else id

    def add(self, person: Person, wanted: str) -> str:
        id = unused(safe_id(wanted), {id.casefold() for id in self.people})
        self.people[id] = person
        return id

    def merge(self, roster: Roster, assignment: str, folders: list[str]) -> None:
        """Takes in a roster. `folders` are the ids that are already in use in submitted/."""
        found = self._known_by_id(roster, assignment)
        found |= self._known_by_name(roster, found)
        free = {name.casefold(): name for name in folders if name not in self.people}
        taken = {id.casefold() for id in self.people}
        key = sheet_key(roster.sheet.kind, assignment)
        self.sheets[key], self.enrolled = roster.sheet, []
        for member in roster.members:
            person = member.person
            if not (id := found.get(member.line)):
                names = usual_ids(person)
                in_use = (free.pop(name.casefold()) for name in names if name.casefold() in free)
                id = next(in_use, "") or unused(safe_id(names[0]), taken)
                taken.add(id.casefold())
            self.people[id] = _updated(self.people.get(id, Person()), person)
            self.rows.setdefault(key, {})[id] = member.row
            self.enrolled.append(id)

    def _known_by_id(self, roster: Roster, assignment: str) -> dict[int, str]:
        """By line."""
        found: dict[int, str] = {}
        for kind in (participant_kind(assignment), *FIRMEST_FIRST):
            claimed = set(found.values())
            owners = {
                person.ids[kind].casefold(): id
                for id, person in reversed(self.people.items())
                if kind in person.ids and id not in claimed
            }
            for member in roster.members:
                value = member.person.ids.get(kind, "")
                if member.line in found or not (id := owners.get(value.casefold())):
                    continue
                if _is_someone_else(self.people[id], member.person):
                    raise Refusal(
                        f"{roster.path.name}, line {member.line} gives {value!r} to "
                        f"{member.person.name}, but it belongs to {self.label(id)}. Correct the "
                        "roster, or that student in collected/students.json."
                    )
                found[member.line] = id
        return found

    def _known_by_name(self, roster: Roster, found: dict[int, str]) -> dict[int, str]:
        """Of the other lines, those that only one of the other students can be, and vice versa."""
        known = defaultdict(set)
        for id in self.people.keys() - found.values():
            for spelling in spellings(self.people[id].name) | {squashed(id)}:
                known[spelling].add(id)
        alike = {}
        for member in roster.members:
            if member.line not in found:
                person, handles = member.person, usual_ids(member.person)
                forms = spellings(person.name).union(map(squashed, handles))
                ids = {
                    id for form in forms for id in known[form] if _agree(self.people[id], person)
                }
                alike[member.line] = ids.intersection(handles) or ids
        wanted = Counter(id for ids in alike.values() for id in ids)
        sole = {line: min(ids) for line, ids in alike.items() if len(ids) == 1}
        return {line: id for line, id in sole.items() if wanted[id] == 1}


def usual_ids(person: Person) -> list[str]:
    """What this person's folder could be called, best first."""
    ids = [person.ids.get(kind, "") for kind in ("id", "username", "email", "number")]
    short = [id.partition("@")[0] for id in ids[:2]] + [ids[2].partition("@")[0].lower(), ids[3]]
    anonymous = (f"participant-{number}" for number in person.ids.values())
    return [*filter(None, [*short, *ids, person.name.lower()]), *anonymous]


def _is_someone_else(known: Person, listed: Person) -> bool:
    """They share one id, but neither their name nor any other."""
    agreement = [_same(known.ids[k], listed.ids[k]) for k in known.ids.keys() & listed.ids.keys()]
    renamed = known.name and listed.name and squashed(listed.name) not in spellings(known.name)
    return bool(renamed) and sum(agreement) == 1 < len(agreement)


def _agree(known: Person, listed: Person) -> bool:
    """No id says that they are two people. A spreadsheet may have dropped leading zeros."""
    shared = known.ids.keys() & listed.ids.keys()
    return all(_same(known.ids[kind], listed.ids[kind]) for kind in shared)


def _same(one: str, other: str) -> bool:
    return one.casefold().lstrip("0") == other.casefold().lstrip("0")


def _updated(known: Person, listed: Person) -> Person:
    ids = known.ids | listed.ids
    for kind, old in known.ids.items():
        if _same(old, ids[kind]) and len(old) > len(ids[kind]):
            ids[kind] = old
    named = listed if listed.name else known
    return Person(named.first, named.last, ids)

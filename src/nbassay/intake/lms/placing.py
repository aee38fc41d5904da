"""Whose an upload is. Where it could be either of two students, it is nobody's until a TA says."""

import re
from collections import defaultdict
from dataclasses import dataclass

from nbassay.intake.lms.classlist import ClassList, usual_ids
from nbassay.intake.lms.layouts import BRIGHTSPACE, CANVAS, MOODLE, PLAIN, Origin
from nbassay.intake.lms.ledger import Ledger, Upload
from nbassay.intake.lms.names import spellings, squashed, words
from nbassay.intake.lms.rosters import Person, participant_kind

SHORTEST_ID = 3  # characters; shorter ones occur in file names by chance
LONGEST_NAME = 8  # words
FILLER = re.compile(
    r"(hw|homework|lab|assignment|notebook|submission|solution|untitled|copy|of|final|v|ipynb|)"
    r"\d{0,4}"
)


def account_of(origin: Origin, assignment: str) -> tuple[str, str] | None:
    """The sender's id, where it is of a kind that rosters hold."""
    if origin.system == CANVAS and origin.who:
        return CANVAS, origin.number
    return (participant_kind(assignment), origin.number) if origin.system == MOODLE else None


def sender_of(upload: Upload, assignment: str) -> Person:
    """As much as the download says of someone whom no roster lists."""
    origin, account = upload.origin, account_of(upload.origin, assignment)
    name = "".join(upload.names[:1])
    if origin.system != PLAIN and origin.who and squashed(origin.who) not in spellings(name):
        name = origin.who
    first, _, last = name.rpartition(" ")
    return Person(first, last, dict([account] if account else []))


def lasting_key(origin: Origin) -> str:
    """Names the same account in other assignments, or is empty."""
    if origin.system == BRIGHTSPACE:  # its first number is probably the user's, so the name counts
        return f"{BRIGHTSPACE}:{origin.number.partition('-')[0]}:{squashed(origin.who)}"
    return f"{CANVAS}:{origin.number}" if origin.system == CANVAS and origin.who else ""


@dataclass(frozen=True)
class Match:
    students: set[str]
    firm: bool = True  # the download's own name supports it, and not only the notebook
    doubt: str = ""


class Directory:
    """Finds the students of a class list by what is written about them."""

    def __init__(self, classlist: ClassList, assignment: str) -> None:
        self.classlist, self.assignment = classlist, assignment
        self.by_id: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.by_name: dict[str, set[str]] = defaultdict(set)
        self.by_handle: dict[str, set[str]] = defaultdict(set)
        for id in classlist.people:
            self.index(id)

    def index(self, id: str) -> None:
        person = self.classlist.people[id]
        for kind, value in person.ids.items():
            self.by_id[kind, value.casefold()].add(id)
        for spelling in spellings(person.name):
            self.by_name[spelling].add(id)
        for handle in (id, *usual_ids(person)):
            self.by_handle[squashed(handle)].add(id)

    def match(self, upload: Upload) -> Match:
        origin = upload.origin
        account = account_of(origin, self.assignment)
        if account and self.by_id[account]:
            return Match(self.by_id[account])
        if remembered := self.classlist.senders.get(lasting_key(origin)):
            return Match({remembered})
        named, typed = self.named_by(origin), self.typed_in(upload)
        if account:  # a student with another id of this kind is someone else
            people = self.classlist.people
            named, typed = (
                {s for s in x if account[0] not in people[s].ids} for x in (named, typed)
            )
        if named and typed and origin.system == PLAIN and not named & typed:
            return Match(named | typed, doubt="Its name and the name or email inside disagree")
        if named:
            return Match(named & typed or named)
        if origin.system != PLAIN and origin.who and not self._resembles(origin.who, typed):
            return Match(typed, doubt="The sender is not on the roster")
        return Match(typed, firm=False)

    def named_by(self, origin: Origin) -> set[str]:
        if exactly := self._named_exactly(origin):
            return exactly
        parts = words(origin.who)
        runs = {
            "".join(parts[start:end])
            for start in range(len(parts))
            for end in range(start + 1, min(start + LONGEST_NAME, len(parts)) + 1)
        }
        names = {id for run in runs for id in self.by_name.get(run, ())}
        telling = (run for run in runs if len(run) >= SHORTEST_ID and not self._is_filler(run))
        handles = {id for run in telling for id in self.by_handle.get(run, ())}
        if origin.system == PLAIN:
            return names & handles or names | handles
        # An LMS writes whole names: Ana Lee Park is not Ana Lee, nor the student whose id is park.
        return {id for id in names | handles if self._accounts_for(id, parts)}

    def _named_exactly(self, origin: Origin) -> set[str]:
        if origin.system != PLAIN:
            return self.by_name[squashed(origin.who)]
        if origin.who in self.classlist.people:
            return {origin.who}
        texts = filter(None, (squashed(origin.who), squashed(self._telling(origin.who))))
        return {id for text in texts for id in self.by_name[text] | self.by_handle[text]}

    def _telling(self, file_name: str) -> str:
        """What is left without words such as hw2, final and the assignment's name."""
        parts = words(re.sub(r"\(\d+\)", "", file_name))
        kept = [word for word in parts if word.isdigit() or not self._is_filler(word)]
        return "" if all(map(self._is_filler, kept)) else " ".join(kept)

    def typed_in(self, upload: Upload) -> set[str]:
        names = {id for name in upload.names for id in self.by_name[squashed(name)]}
        emails = {id for email in upload.emails for id in self._addressed(email)}
        return names & emails if names & emails and len(upload.emails) == 1 else names | emails

    def _addressed(self, email: str) -> set[str]:
        """Canvas's export has logins and no addresses."""
        found = self.by_id["email", email] | self.by_id["username", email]
        logins = self.by_id["username", email.partition("@")[0]]
        return found or {id for id in logins if "email" not in self.classlist.people[id].ids}

    def _accounts_for(self, id: str, parts: list[str]) -> bool:
        person = self.classlist.people[id]
        theirs = {word for text in (id, person.name, *person.ids.values()) for word in words(text)}
        numbers = {part for part in parts if part.isdigit()}
        by_number = person.ids.get("number", "") in numbers
        return by_number or (set(parts) - numbers <= theirs and len(parts) > 1)

    def _resembles(self, who: str, students: set[str]) -> bool:
        """Whether the sender has the surname of the one student named inside, as nicknames do."""
        surnames = [words(self.classlist.people[id].last) for id in students]
        return len(surnames) == 1 and bool(set(surnames[0]) & set(words(who)))

    def _is_filler(self, word: str) -> bool:
        return bool(FILLER.fullmatch(word)) or word in words(self.assignment)

    def enrol(self, upload: Upload) -> None:
        """Without a roster, the download has to say who is in the class."""
        origin, person = upload.origin, sender_of(upload, self.assignment)
        if origin.system != PLAIN and origin.who:
            match = self.match(upload)
            if match.students and match.firm and not match.doubt:
                return
            wanted = origin.who.lower()
        elif not upload.notebooks or len(upload.emails) > 1 or self._named_exactly(origin):
            return
        elif origin.label.endswith("/") and (self._telling(origin.who) or origin.who.isdigit()):
            wanted = origin.who
        elif self.typed_in(upload):
            return
        else:
            person.ids.update(("email", email) for email in upload.emails)
            wanted = person.ids.get("email", "").partition("@")[0] or person.name.lower()
        if wanted := wanted or self._telling(origin.who):
            self.index(self.classlist.add(person, wanted))


def place(ledger: Ledger, classlist: ClassList, assignment: str) -> dict[str, str]:
    """Gives owners to the senders who have none. Returns, by sender, why the rest have none."""
    directory = Directory(classlist, assignment)
    waiting = {upload.sender: upload for upload in ledger.unplaced}
    if not classlist.sheets:
        for upload in waiting.values():
            directory.enrol(upload)
    matches = {sender: directory.match(upload) for sender, upload in waiting.items()}
    claims = defaultdict(list)
    for upload in ledger.uploads:
        if student := ledger.owners.get(upload.sender):
            claims[student].append((upload, True))
        elif (match := matches.get(upload.sender)) and len(match.students) == 1 and not match.doubt:
            claims[min(match.students)].append((upload, match.firm))
    reasons = {}
    for sender, match in matches.items():
        whom = " or ".join(map(classlist.label, sorted(match.students)[:5]))
        if match.doubt or len(match.students) > 1:
            could_be = f"It could be {whom}." if whom else ""
            reasons[sender] = f"{match.doubt}. {could_be}".strip(". ") + "."
        elif not match.students:
            reasons[sender] = "Neither its name nor the name or email inside matches a student."
        elif rival := _rival(waiting[sender], match, claims[min(match.students)]):
            reasons[sender] = f"It points to {whom}, and so does {rival.origin.label}."
        else:
            ledger.owners[sender] = min(match.students)
    return reasons


def _rival(upload: Upload, match: Match, claims: list[tuple[Upload, bool]]) -> Upload | None:
    """Another claim on the same student that is as good, and may come from another person."""
    for other, firm in claims:
        if other.sender == upload.sender or (match.firm and not firm):
            continue
        if upload.origin.system == other.origin.system != PLAIN:
            if bool(upload.origin.who) == bool(other.origin.who):  # not the same, unmasked
                return other
        elif not match.firm and other.download == upload.download and other.notebooks:
            return other
    return None

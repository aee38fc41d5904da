"""collected/<assignment>/ledger.json: every upload, whose it is, and what went to submitted/."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from nbassay.course.folder import Course
from nbassay.files import digest
from nbassay.intake.lms.classlist import read_record, write_record
from nbassay.intake.lms.layouts import PLAIN, Origin

NOBODY = ""  # the owner of files that a TA has set aside


def collected(course: Course, assignment: str) -> Path:
    return course.root / "collected" / assignment


@dataclass
class Upload:
    """Files that were handed in together."""

    origin: Origin
    folder: str  # in attempts/
    files: dict[str, str]  # path -> SHA-256; a zip that could be opened stands as its contents
    download: int  # counts up as downloads are collected
    time: str = ""  # the origin's, or the one in Moodle's worksheet
    notebooks: list[str] = field(default_factory=list)  # among the files
    # As typed into the notebooks' identity cells.
    names: list[str] = field(default_factory=list)
    emails: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubt: str = ""  # about its time

    @property
    def sender(self) -> str:
        """A plain file's name proves nothing about the next file of that name."""
        if self.origin.system == PLAIN:
            return f"{PLAIN}:{digest(self.origin.label, self.files)[:16]}"
        return f"{self.origin.system}:{self.origin.number}"

    @property
    def code(self) -> str:
        """Short, for a TA to type."""
        return digest(self.sender)[:6]

    def is_later_than(self, other: "Upload") -> bool:
        """As far as the LMS says."""
        if self.time and other.time:
            return self.time > other.time
        return self.origin.serial > other.origin.serial > 0


@dataclass
class Ledger:
    downloads: list[str] = field(default_factory=list)  # their digests
    uploads: list[Upload] = field(default_factory=list)  # in the order of collection
    owners: dict[str, str] = field(default_factory=dict)  # sender -> student, or NOBODY
    # Student -> digest of the files, and timestamp. While these stand, a TA's changes stay.
    delivered: dict[str, list[str]] = field(default_factory=dict)
    unfinished: bool = False  # submitted/ may not yet be as this ledger says

    @classmethod
    def load(cls, course: Course, assignment: str) -> "Ledger":
        record = read_record(collected(course, assignment) / "ledger.json")
        stored = record.pop("uploads", [])
        uploads = [Upload(**upload | {"origin": Origin(**upload["origin"])}) for upload in stored]
        return cls(uploads=uploads, **record)

    def save(self, course: Course, assignment: str) -> None:
        write_record(collected(course, assignment) / "ledger.json", self)

    @property
    def unplaced(self) -> list[Upload]:
        return [upload for upload in self.uploads if upload.sender not in self.owners]

    def attempts(self) -> dict[str, list[Upload]]:
        """By student, oldest first. Where the LMS gives no order, it is that of collection."""
        attempts: dict[str, list[Upload]] = defaultdict(list)
        for upload in self.uploads:
            if student := self.owners.get(upload.sender):
                theirs = attempts[student]
                later = (i for i, other in enumerate(theirs) if other.is_later_than(upload))
                theirs.insert(next(later, len(theirs)), upload)
        return dict(sorted(attempts.items()))

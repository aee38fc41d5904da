"""Choosing the files to grade from a student's attempts, and putting them in submitted/."""

import posixpath
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from zoneinfo import ZoneInfo

from nbassay.course.folder import Course
from nbassay.course.policy import read_time, timing_of
from nbassay.course.submissions import TIMESTAMP_FILE, folder_digest
from nbassay.files import digest, write_atomically
from nbassay.intake.lms.ledger import Ledger, Upload, collected
from nbassay.intake.lms.names import unused


@dataclass
class Choice:
    files: dict[str, tuple[Upload, str]]  # path in submitted/ -> its upload, and its path there
    graded: Upload  # the latest with a notebook, if any has one
    notes: list[str] = field(default_factory=list)

    @property
    def digest(self) -> str:
        """Equal to the folder_digest of a folder that holds these files."""
        paths = sorted(self.files, key=Path)
        return digest([(path, self.files[path][0].files[self.files[path][1]]) for path in paths])


def choose(attempts: list[Upload], masters: set[str]) -> Choice:
    """The latest notebooks, and the latest of each other file, since an attempt may hold only some.

    `masters` names the assignment's notebooks. If there are several, an attempt may renew just one.
    """
    graded = next((upload for upload in reversed(attempts) if upload.notebooks), attempts[-1])
    choice, taken, folders = Choice({}, graded), set[str](), set[str]()
    for upload in reversed(attempts):
        # Notebooks that nothing puts in order all go in, and the grader asks a person.
        current = upload.download == graded.download and not graded.is_later_than(upload)
        for original in upload.files:
            path, above = original, {str(p).casefold() for p in PurePosixPath(original).parents}
            if path in upload.notebooks and current:
                stem, suffix = posixpath.splitext(path)
                path = unused(stem, taken | folders, suffix)
            elif path in upload.notebooks and not (len(masters) > 1 and path in masters):
                continue
            if not ({path.casefold(), *above} & taken or path.casefold() in folders):
                choice.files[path] = upload, original
                taken.add(path.casefold())
                folders |= above
    if attempts[-1].download > graded.download or attempts[-1].is_later_than(graded):
        choice.notes.append(
            f"The latest attempt has no notebook, so the notebook and time of {graded.origin.label}"
            " count."
        )
    if not graded.notebooks:
        choice.notes.append("No notebook was handed in.")
    return choice


def timestamp_of(course: Course, upload: Upload) -> str:
    """In nbgrader's form. An hour that happens twice is taken as the earlier."""
    if not upload.time:
        return ""
    zone = ZoneInfo(course.settings.course.lms_time_zone or course.settings.course.time_zone)
    moment = datetime.fromisoformat(upload.time).replace(tzinfo=zone)
    return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S.%f %Z")


@dataclass
class Courier:
    """Changes a student's folder by renaming, so that it is whole or absent, never mixed."""

    course: Course
    assignment: str
    ledger: Ledger
    draft: Path

    def deliver(self, student: str, choice: Choice) -> bool:
        """Whether the files or their time changed."""
        folder = self.course.submitted(student, self.assignment)
        wanted, timestamp = choice.digest, timestamp_of(self.course, choice.graded)
        files_before, timestamp_before = self.ledger.delivered[student]
        if folder.is_dir() and wanted == files_before:
            changed = timestamp != timestamp_before
            if changed:
                _write_timestamp(folder, timestamp)
        elif self._holds_later_work(student, timestamp):
            choice.notes.append("submitted/ holds later work from elsewhere, which stays.")
            return False
        else:
            changed = True
            self._assemble(choice, timestamp)
            folder.parent.mkdir(parents=True, exist_ok=True)
            choice.notes += self._set_aside(student, wanted)
            (self.draft / "new").rename(folder)
        self.ledger.delivered[student] = [wanted, timestamp]
        return changed

    def withdraw(self, student: str) -> list[str]:
        """Takes back the folder of a student whose files proved to be someone else's."""
        notes = self._set_aside(student, "")
        del self.ledger.delivered[student]
        return ["Their files were taken out of submitted/.", *notes]

    def _holds_later_work(self, student: str, timestamp: str) -> bool:
        """Such as a later submission through nbgrader's exchange."""
        present = timing_of(self.course, self.assignment, student).submitted
        if not (present and timestamp):
            return False
        ours, zone = self.ledger.delivered[student][0], self.course.settings.zone
        folder = self.course.submitted(student, self.assignment)
        return present > read_time(timestamp, zone) and folder_digest(folder) != ours

    def _assemble(self, choice: Choice, timestamp: str) -> None:
        attempts = collected(self.course, self.assignment) / "attempts"
        for path, (upload, original) in choice.files.items():
            target = self.draft / "new" / path
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(attempts / upload.folder / original, target)
        _write_timestamp(self.draft / "new", timestamp)

    def _set_aside(self, student: str, wanted: str) -> list[str]:
        """Empties the student's place, keeping whatever is not in attempts/ already."""
        folder = self.course.submitted(student, self.assignment)
        if not folder.exists():
            return []
        present = folder_digest(folder)
        if present in (wanted, self.ledger.delivered[student][0]):
            shutil.rmtree(folder.rename(self.draft / "old"))
            return []
        shelf = collected(self.course, self.assignment) / "replaced"
        shelf.mkdir(exist_ok=True)
        name = unused(student, {path.name.casefold() for path in shelf.iterdir()})
        shutil.move(folder, shelf / name)
        return [f"What was in submitted/ is now in {(shelf / name).relative_to(self.course.root)}."]


def _write_timestamp(folder: Path, timestamp: str) -> None:
    if timestamp:
        write_atomically(folder / TIMESTAMP_FILE, timestamp)
    else:
        (folder / TIMESTAMP_FILE).unlink(missing_ok=True)

"""Deadlines, extensions, excusals, and what lateness costs."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from nbassay.course.folder import Course
from nbassay.course.settings import CONFIG_FILE, Settings, did_you_mean
from nbassay.course.submissions import TIMESTAMP_FILE

TIMESTAMP = re.compile(r"(?P<clock>.+\d:\d\d(?:\.\d+)?)\s*(?P<zone>[A-Za-z][\w/+-]*|[+-][\d:]+|)")


@dataclass(frozen=True)
class Timing:
    submitted: datetime | None = None  # None: unknown, which is never late
    deadline: datetime | None = None  # the student's own
    days_late: int = 0
    share: float = 0.0  # of the maximum, which lateness costs
    # In a plain nbgrader course: the points that its plugin takes from each submitted notebook.
    costs: dict[str, float] = field(default_factory=dict)
    note: str = ""  # why timestamp.txt could not be read

    def penalty(self, score: float, maximum: float) -> float:
        """In points. It takes no one below zero."""
        return round(max(0.0, min(score, self.share * maximum + sum(self.costs.values()))), 6)


def has_nbgraders_policy(course: Course) -> bool:
    """A plain nbgrader course keeps its deadlines and extensions in the gradebook."""
    return not (course.root / CONFIG_FILE).is_file()


def timing_of(course: Course, assignment: str, student: str) -> Timing:
    settings = course.settings
    deadline = deadline_of(settings, assignment, student)
    path = course.submitted(student, assignment) / TIMESTAMP_FILE
    try:
        submitted = read_time(path.read_text("utf-8-sig"), settings.zone)
    except FileNotFoundError:
        return Timing(deadline=deadline)
    except (ValueError, OverflowError):
        note = (
            f"{course.shown(path)} does not hold a time with its zone, so the work "
            "counts as on time. Write it like '2027-02-05 23:59:00 UTC'."
        )
        return Timing(deadline=deadline, note=note)
    days = days_late(settings, submitted, deadline) if deadline else 0
    percent = min(days * settings.late.percent_per_day, settings.late.max_percent)
    return Timing(submitted, deadline, days, percent / 100)


def deadline_of(settings: Settings, assignment: str, student: str) -> datetime | None:
    """An extension never leaves a student with less time than the class has."""
    common, own = settings.deadline(assignment), settings.deadline(assignment, student)
    return max(common, own) if common and own else None


def days_late(settings: Settings, submitted: datetime, deadline: datetime) -> int:
    """Started days on the course's clock, so a day may last 23 or 25 hours."""
    counted = submitted.astimezone(UTC) - timedelta(minutes=settings.late.grace_minutes)
    if counted.timestamp() <= deadline.timestamp():
        return 0
    # Python subtracts two times in one zone by their clock readings.
    elapsed = counted.astimezone(settings.zone) - deadline.astimezone(settings.zone)
    return max(1, math.ceil(elapsed / timedelta(days=1)))


def is_excused(settings: Settings, assignment: str, student: str) -> bool:
    return student in settings.course.excused.get(assignment, ())


def unknown_students(settings: Settings, assignment: str, known: Collection[str]) -> list[str]:
    """A message for each mistyped id, which would cost someone an extension or an excusal."""
    return [
        f"{CONFIG_FILE}: c.Course.{key}[{assignment!r}] names {student!r}, who is not on the "
        f"roster and has submitted nothing.{did_you_mean(student, known) or ' Correct the id.'}"
        for key in ("extensions", "excused")
        for student in getattr(settings.course, key).get(assignment, ())
        if student not in known
    ]


def read_time(text: str, local: ZoneInfo) -> datetime:
    """An ISO time followed by an offset, a zone's name, or its abbreviation if it is `local`."""
    if not (match := TIMESTAMP.fullmatch(text.strip())):
        raise ValueError(text)
    clock, zone = match["clock"], match["zone"]
    if zone[:1] in ("+", "-", "Z") and not zone[1:2].isalpha():
        return datetime.fromisoformat(clock + zone).astimezone(UTC)
    moment = datetime.fromisoformat(clock)
    if moment.tzinfo:
        return moment.astimezone(UTC)
    for fold in (0, 1):  # the abbreviation tells apart the two hours when the clocks go back
        candidate = moment.replace(tzinfo=local, fold=fold)
        if candidate.tzname() == (zone.upper() or "UTC"):  # nbgrader reads no zone as UTC
            return candidate.astimezone(UTC)
    try:
        return moment.replace(tzinfo=ZoneInfo(zone if "/" in zone else zone.upper())).astimezone(
            UTC
        )
    except (KeyError, OSError) as error:
        raise ValueError(text) from error

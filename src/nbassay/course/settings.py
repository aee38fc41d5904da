"""The settings of course_config.py, each declared once and checked on loading."""

import contextlib
import difflib
import importlib
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from traitlets import Dict, Float, HasTraits, Int, List, TraitError, Unicode
from traitlets.config import Config, Configurable, PyFileConfigLoader
from traitlets.config.loader import LazyConfigValue

from nbassay.errors import Refusal

CONFIG_FILE = "course_config.py"
NBGRADER_FILE = "nbgrader_config.py"


class CourseSection(HasTraits):
    title = Unicode("Untitled course", help="Shown in notebooks and pages.")
    time_zone = Unicode("UTC", help="IANA name of the zone in which deadlines are written.")
    lms_time_zone = Unicode("", help="Zone of the times in LMS downloads, if it is another.")
    deadlines = Dict(help="Assignment -> 'YYYY-MM-DD HH:MM', or None.")
    extensions = Dict(Dict(key_trait=Unicode()), help="Assignment -> student -> own deadline.")
    excused = Dict(List(Unicode()), help="Assignment -> students who get no grade.")
    data = Dict(List(Unicode()), help="Assignment -> files of data/ that its notebook carries.")


class LatePolicy(HasTraits):
    grace_minutes = Float(15, min=0, help="Work this late is still on time.")
    percent_per_day = Float(10, min=0, max=100, help="Share of the maximum per started day.")
    max_percent = Float(100, min=0, max=100, help="The largest penalty.")


class Limits(HasTraits):
    cell_seconds = Float(30, min=0.1, help="Time for one cell, or one call by a test.")
    notebook_seconds = Float(
        600, min=1, help="Time for one run of a notebook; then a person decides."
    )
    memory_mb = Int(2048, min=64, help="Memory beyond what the supplied first cells use.")
    processes = Int(64, min=16, help="Processes and threads at one time.")
    disk_mb = Int(256, min=1, help="Size of the scratch folder.")
    output_kb = Int(100, min=1, help="Text kept from one cell.")


SECTIONS = {"Course": CourseSection, "LatePolicy": LatePolicy, "Limits": Limits}
USUAL_IN_NBGRADER = {
    "CourseDirectory": {"course_id", "db_url", "root", "student_id_exclude"},
    "Exchange": {"cache", "root", "timezone"},
}


@dataclass(frozen=True)
class Settings:
    course: CourseSection
    late: LatePolicy
    limits: Limits
    config: Config  # the whole file, nbgrader's sections included

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.course.time_zone)

    def deadline(self, assignment: str, student: str | None = None) -> datetime | None:
        """The student's own deadline if there is one, else the class's."""
        own = self.course.extensions.get(assignment, {}).get(student)
        written = own or self.course.deadlines.get(assignment)
        return None if written is None else _moment(written, self.zone)


def run_config_file(path: Path) -> Config:
    try:
        return PyFileConfigLoader(path.name, str(path.parent)).load_config()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        where = lines[-1] if lines else ""
        raise Refusal(f"{path.name}{where}: {type(error).__name__}: {error}") from error


def read_settings(config: Config) -> Settings:
    _check_nbgrader_names(config)
    course, late, limits = (_section(name, config, CONFIG_FILE) for name in SECTIONS)
    return Settings(course, late, limits, config)  # type: ignore[arg-type]


def read_plain_settings(folder: Path) -> tuple[Path, Settings]:
    """The root and settings of a plain nbgrader course, as nbgrader finds them from this folder."""
    from jupyter_core.paths import jupyter_config_path

    config = Config()

    def merge(place: Path) -> Path:
        if (place / NBGRADER_FILE).is_file():
            config.merge(run_config_file(place / NBGRADER_FILE))
        return (folder / nbgrader_setting(config, ["CourseDirectory"], "root", ".")).resolve()

    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # for the course's own plugins
    with contextlib.chdir(folder):
        for place in reversed(jupyter_config_path()):
            merge(Path(place))
        if (root := merge(folder)) != folder:
            merge(root)
    if not root.is_dir():
        raise _wrong("CourseDirectory.root", f"is {root}, which is no folder.", NBGRADER_FILE)
    course_id = nbgrader_setting(config, ["CourseDirectory", "Exchange"], "course_id", "")
    config.CourseDirectory.course_id = course_id
    course = CourseSection(title=course_id or root.name)
    limits = _section("Limits", config, NBGRADER_FILE)
    return root, Settings(course, LatePolicy(), limits, config)  # type: ignore[arg-type]


def nbgrader_setting(config: Config, sections: list[str], key: str, default: Any) -> Any:
    """From the first of these sections that has it. Asking nbgrader itself takes seconds."""
    for section in sections:
        if key in config.get(section, {}):
            value = config[section][key]
            return value.get_value(default) if isinstance(value, LazyConfigValue) else value
    return default


def did_you_mean(word: str, known: Iterable[str]) -> str:
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1)
    return f" Did you mean {by_case[close[0]]}?" if close else ""


def _wrong(setting: str, problem: str, file: str = CONFIG_FILE) -> Refusal:
    return Refusal(f"{file}: c.{setting} {problem}")


def _check_nbgrader_names(config: Config) -> None:
    for name in config.keys() - SECTIONS.keys():
        if name in USUAL_IN_NBGRADER and set(config[name]) <= USUAL_IN_NBGRADER[name]:
            continue  # importing nbgrader takes seconds
        importlib.import_module("nbgrader.apps")
        classes = _family(Configurable)
        known = {cls.__name__ for cls in classes}
        if name not in known:
            raise _wrong(name, "is not a section." + did_you_mean(name, [*SECTIONS, *known]))
        heirs = [cls for cls in classes if name in (base.__name__ for base in cls.mro())]
        keys = {key for cls in heirs for key in cls.class_trait_names(config=True)}
        for key in config[name].keys() - keys - known:  # sections may be nested
            raise _wrong(f"{name}.{key}", "is not a setting." + did_you_mean(key, keys))


def _family(base: type[Configurable]) -> set[type[Configurable]]:
    return {base}.union(*map(_family, base.__subclasses__()))


def _section(name: str, config: Config, file: str) -> HasTraits:
    section = SECTIONS[name]()
    for key, value in config[name].items():
        if not section.has_trait(key):
            known = section.trait_names()
            hint = did_you_mean(key, known) or f" The settings are: {', '.join(known)}."
            raise _wrong(f"{name}.{key}", f"is not a setting.{hint}", file)
        try:
            setattr(section, key, value)
        except TraitError as error:
            meaning = section.traits()[key].help
            problem = f"cannot be {value!r}. {meaning} {error}"
            raise _wrong(f"{name}.{key}", problem, file) from error
    return section


def check_course(settings: Settings, assignments: list[str]) -> None:
    course = settings.course
    for key in ("time_zone", "lms_time_zone"):
        zone = getattr(course, key) or course.time_zone
        try:
            ZoneInfo(zone)
        except (KeyError, ValueError, OSError) as error:
            hint = did_you_mean(zone, available_timezones()) or " Use one like America/Chicago."
            raise _wrong(f"Course.{key}", f"is {zone!r}, which is no time zone.{hint}") from error
    for key in ("deadlines", "extensions", "excused", "data"):
        for name in getattr(course, key).keys() - set(assignments):
            hint = did_you_mean(str(name), assignments) or " Remove the entry."
            raise _wrong(f"Course.{key}", f"names {name!r}, which is not in source/.{hint}")
    for name in assignments:
        for student in (None, *course.extensions.get(name, {})):
            try:
                settings.deadline(name, student)
            except ValueError as error:
                key = f"extensions[{name!r}][{student!r}]" if student else f"deadlines[{name!r}]"
                raise _wrong(f"Course.{key}", str(error)) from error


def _moment(written: object, zone: ZoneInfo) -> datetime:
    text = str(written).strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"is {written!r}. Write it like '2027-02-05 23:59'.") from None
    if len(text) <= len("2027-02-05"):  # a bare date means the end of that day
        moment = datetime.combine(moment, time(23, 59, 59))
    if moment.tzinfo:
        return moment
    moment = moment.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(
            f"is {written!r}, which happens twice or never because the clocks change in {zone}. "
            f"Choose another time, or add an offset: '{moment.isoformat(' ', 'minutes')}'."
        )
    return moment

"""A plain nbgrader assignment, as a batch sees it."""

import ast
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from traitlets.config import Config

from nbassay.course.assignment import Notebook
from nbassay.course.code import imported_modules, nodes
from nbassay.course.folder import Course
from nbassay.course.layout import STEPS
from nbassay.course.results import PartResult, Result
from nbassay.course.settings import nbgrader_setting
from nbassay.errors import Refusal
from nbassay.execution.runs import Plan
from nbassay.files import digest
from nbassay.grading.paper import Files, Outcome, Paper
from nbassay.grading.plain.folders import Submission, Support, notebook_files, read_submission
from nbassay.grading.plain.sheets import Sheet, read_sheets

# Slow to import, and known to work after a fork. Each run imports any other library itself.
PRELOADED = "matplotlib networkx numpy pandas PIL pytest scipy seaborn sklearn sympy torch"
TELL_NBGRADER = "__import__('os').environ['NBGRADER_EXECUTION'] = 'autograde'"
QUIET_WARNINGS = "__import__('warnings').showwarning = lambda *args, **kwargs: None"
NOT_HANDED_IN = "This notebook was not handed in."


@dataclass
class PlainPaper(Paper):
    sheets: dict[str, Sheet]
    support: Support
    plan: Plan
    harmless: str  # c.IgnorePattern.pattern
    marking: str

    @classmethod
    def of(cls, course: Course, name: str, sandboxed: bool) -> "PlainPaper":
        config = course.settings.config
        sheets, support = read_sheets(course, name), Support.of(course, name)
        code = _code(sheets, support)
        # A warning is dropped, unless a test may be raising one to say that it has failed.
        warns = any("warn(" in text for sheet in sheets.values() for text in sheet.locked.values())
        leading = (TELL_NBGRADER, *[QUIET_WARNINGS] * (not warns))
        folders = [course.root, *(course.folder(step, name) for step in STEPS)]
        secrets = tuple(str(folder.resolve()) for folder in folders)
        fonts = course.cache(name).parent / ".matplotlib"
        plan = Plan(leading, _limits(course), sandboxed, secrets, str(fonts), _preload(code))
        is_filtered = nbgrader_setting(config, ["IgnorePattern"], "enabled", False)
        harmless = nbgrader_setting(config, ["IgnorePattern"], "pattern", "") * is_filtered
        sets = support.files, support.editable, support.released
        marking = digest(
            {name: sheet.stored["cells"] for name, sheet in sheets.items()},
            [code, [list(files) for files in sets], support.ignored, plan.limits, harmless],
            *(content for files in sets for content in files.values()),
        )
        return cls(sheets, support, plan, harmless, marking)

    def outline(self, course: Course) -> dict[str, Notebook]:
        _refuse_own_steps(course.settings.config)
        return {name: sheet.stored for name, sheet in self.sheets.items()}

    def blank_parts(self) -> list[PartResult]:
        return [
            PartResult(sheet.names[part.id], None, part.points, "", part.automatic, notebook=name)
            for name, sheet in self.sheets.items()
            for part in sheet.released.parts
        ]

    def read(self, folder: Path) -> Submission:
        return read_submission(folder, self.sheets, self.support, self.plan.limits["disk_mb"])

    def start(self) -> None:
        from nbassay.grading.plain.marker import Marker  # NumPy is for workers alone

        Path(self.plan.font_cache).mkdir(parents=True, exist_ok=True)
        # The scratch folder holds the course's files, the student's, and what the run writes.
        given = sum(map(len, self.support.files.values())) >> 20
        limits = self.plan.limits | {"disk_mb": given + 2 * self.plan.limits["disk_mb"]}
        plan = replace(self.plan, limits=limits)
        self.marker = Marker(self.sheets, self.support, plan, self.harmless)

    def mark(self, student: str, work: Submission) -> Outcome:
        runs, results = self.marker.runs(work), self.blank_parts()
        parts = [part for sheet in self.sheets.values() for part in sheet.released.parts]
        for result, part in zip(results, parts, strict=True):
            if result.notebook in runs:
                self.marker.part(result, part, runs[result.notebook])
            else:
                result.score, result.message = 0.0, NOT_HANDED_IN
        stops = [note for each in runs.values() for note in each.shown.notes()]
        outputs = {name: each.shown.outputs for name, each in runs.items()}
        notes = list(dict.fromkeys([*work.notes, *stops]))
        return Outcome(Result("graded", results, notes), self._files(work, outputs))

    def unmarked(self, work: Submission) -> Files:
        return self._files(work, {})

    def _files(self, work: Submission, outputs: dict[str, Any]) -> Files:
        return work.files | notebook_files(self.sheets, work.works, outputs)

    def imports(self) -> list[str]:
        return [m for source in _code(self.sheets, self.support) for m in imported_modules(source)]

    def moved(self, folder: Path) -> Self:
        return replace(self, plan=replace(self.plan, font_cache=str(folder / ".matplotlib")))


def _code(sheets: dict[str, Sheet], support: Support) -> list[str]:
    """All of the course's own."""
    cells = [
        sheet.locked.get(cell.id, cell.solution)
        for sheet in sheets.values()
        for cell in sheet.released.cells
        if cell.type == "code"
    ]
    files = support.files | support.editable
    return cells + [text.decode(errors="replace") for p, text in files.items() if p.endswith(".py")]


def _preload(code: list[str]) -> tuple[str, ...]:
    modules = [module for source in code for module in imported_modules(source)]
    for node in (node for source in code for node in nodes(source)):
        if isinstance(node, ast.ImportFrom):  # what it names may be a module, such as scipy.stats
            modules += [f"{node.module}.{alias.name}" for alias in node.names]
    if any(re.search(r"^%(matplotlib|pylab)", source, re.MULTILINE) for source in code):
        modules.append("matplotlib.pyplot")
    return tuple(m for m in dict.fromkeys(modules) if m.partition(".")[0] in PRELOADED.split())


def _limits(course: Course) -> dict[str, Any]:
    config, limits = course.settings.config, course.settings.limits.trait_values()
    sections = ["Execute", "ExecutePreprocessor", "NotebookClient"]
    seconds = nbgrader_setting(config, sections, "timeout", limits["cell_seconds"])
    if not isinstance(seconds, int | float | None):
        raise Refusal(f"c.Execute.timeout is {seconds!r}. Give it a number of seconds, or None.")
    if not seconds or seconds < 0:  # nbgrader would wait for ever
        return limits | {"cell_seconds": limits["notebook_seconds"]}
    whole = nbgrader_setting(config, ["Limits"], "notebook_seconds", max(600, 20 * seconds))
    return limits | {"cell_seconds": seconds, "notebook_seconds": whole}


def _refuse_own_steps(config: Config) -> None:
    """A course's own preprocessor may decide marks in any way."""
    for key in ("sanitize_preprocessors", "autograde_preprocessors"):
        for step in nbgrader_setting(config, ["Autograde"], key, []):
            name = step if isinstance(step, str) else f"{step.__module__}.{step.__name__}"
            if not name.startswith(("nbgrader.", "nbconvert.")):
                raise Refusal(
                    f"c.Autograde.{key} holds {name}, which nbassay cannot run. "
                    "Remove it, or grade with `nbgrader autograde`."
                )

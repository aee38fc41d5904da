"""Where nbgrader's settings put a course's folders."""

from dataclasses import dataclass

from traitlets.config import Config

from nbassay.course.settings import nbgrader_setting
from nbassay.errors import Refusal

STEPS = ("source", "release", "submitted", "autograded", "feedback")
STRUCTURE = "{nbgrader_step}/{student_id}/{assignment_id}"


@dataclass(frozen=True)
class Layout:
    structure: str
    directories: dict[str, str]  # by step

    @classmethod
    def of(cls, config: Config) -> "Layout":
        def setting(key: str, default: str) -> str:
            return str(nbgrader_setting(config, ["CourseDirectory"], key, default))

        structure = setting("directory_structure", STRUCTURE)
        layout = cls(structure, {step: setting(f"{step}_directory", step) for step in STEPS})
        cases = [(step, a, s) for step in STEPS for a in "ab" for s in "st"]
        try:
            is_distinct = len({layout.path(*case) for case in cases}) == len(cases)
        except (KeyError, IndexError, ValueError):
            is_distinct = False
        if not is_distinct:  # one step's files would overwrite another's
            raise Refusal(
                f"c.CourseDirectory must give each of {', '.join(STEPS)} a directory of its own, "
                f"and a directory_structure with the three fields of {STRUCTURE!r}."
            )
        return layout

    def path(self, step: str, assignment: str, student: str) -> str:
        return self.structure.format(
            nbgrader_step=self.directories[step], assignment_id=assignment, student_id=student
        )

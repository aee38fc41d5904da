"""result.json: what autograding made of one submission."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from nbassay.errors import Refusal

FORMAT = 1
RESULT_FILE = "result.json"


@dataclass
class PartResult:
    id: str
    score: float | None  # None: a person decides
    max: float
    message: str = ""  # for the student; Markdown
    automatic: bool = True
    note: str = ""  # for the TA alone: why a person must decide
    mistakes: list[str] = field(default_factory=list)  # names from the catalogue
    # Equal for two students who gave the same wrong answer, when the catalogue does not know it.
    unrecognised: str = ""
    cells: list[int] = field(default_factory=list)  # the answer's cells in the graded notebook
    answer_digest: str = ""  # changes when the student's answer does
    values: dict[str, str] = field(default_factory=dict)  # the rubric's `show`, as computed
    notebook: str = ""  # the graded notebook's name without .ipynb


@dataclass
class Result:
    status: Literal["graded", "needs_attention"]
    parts: list[PartResult]
    notes: list[str] = field(default_factory=list)
    # The submission and the assignment that were graded (course.submissions.fingerprint).
    # Empty when the grader itself failed, so that the next run tries again.
    fingerprint: str = ""

    @property
    def auto_score(self) -> float | None:
        if self.status == "needs_attention":
            return None
        return round(sum(part.score or 0.0 for part in self.parts if part.automatic), 6)

    @property
    def auto_max(self) -> float:
        return round(sum(part.max for part in self.parts if part.automatic), 6)

    def to_json(self) -> str:
        totals = {"auto_score": self.auto_score, "auto_max": self.auto_max}
        return json.dumps({"format": FORMAT, **totals, **asdict(self)}, indent=1) + "\n"

    @classmethod
    def read(cls, folder: Path) -> "Result":
        stored = json.loads((folder / RESULT_FILE).read_bytes())
        if stored["format"] > FORMAT:
            raise Refusal(f"{folder / RESULT_FILE} comes from a newer nbassay. Upgrade this one.")
        parts = [PartResult(**part) for part in stored["parts"]]
        return cls(stored["status"], parts, stored["notes"], stored["fingerprint"])

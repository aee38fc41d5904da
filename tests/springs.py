"""A small released assignment, written out by hand, and a bare runner for work on it."""

import contextlib
import io

import nbformat
from nbgrader.utils import compute_checksum

from nbassay.course.assignment import Assignment

STUB = "*Replace this text with your answer.*"
HASH = "ab" * 32
KINDS = {  # cell type, then nbgrader's grade and solution
    "prose": ("markdown", False, False),
    "given": ("code", False, False),
    "answer": ("code", False, True),
    "check": ("code", True, False),
    "written": ("markdown", True, True),
}
CELLS = [  # id, kind, as released, as solved
    ("title", "prose", "# Springs\n\nHow stiff is a spring?"),
    ("identity", "prose", "**Name:**\n\n**Email:**"),
    ("setup", "given", f"# data: loads.csv {HASH}\ndef check(name):\n    return name\ndrawn = []"),
    (
        "values",
        "given",
        "import math\nLOADS = [1.0, 2.0, 4.0]\nGAUGE = 0.5\nfor i in LOADS:\n    i",
    ),
    ("q1", "prose", "## 1. Mean load\n\nWrite `mean` and apply it to the loads."),
    (
        "a1",
        "answer",
        'def mean(values):\n    """Their average."""\n    return ...  # TODO\n\n'
        "mean_load = ...  # TODO",
        'def mean(values):\n    """Their average."""\n    total = 0\n    for value in values:\n'
        "        total += value\n    return total / len(values)\n\nmean_load = mean(LOADS)",
    ),
    ("mean", "check", 'check("mean")\ncheck("mean_load")'),
    ("q1b", "prose", "Why is the mean a poor summary here?"),
    ("why", "written", STUB, "The loads are skewed.\n\nThe median would do better."),
    ("q2", "prose", "## 2. Stiffness\n\nDivide by the gauge length."),
    ("doubled", "given", "LOADS = [2 * load for load in LOADS]"),
    (
        "a2",
        "answer",
        "stiffness = ...  # TODO\nunit = ...  # TODO",
        'stiffness = max(LOADS) / GAUGE\nstiffness += mean([1, 3])\nunit = "N/mm"',
    ),
    ("stiffness", "check", 'check("stiffness")\ncheck("unit")'),
    ("q3", "prose", "## 3. A drawing\n\nDraw the loads."),
    ("a3", "answer", "# TODO", "shown = sorted(LOADS)\ndrawn.append(shown)"),
    ("drawing", "check", 'check("drawn")'),
    ("q4", "prose", "## 4. Conclusion\n\nWhat did you find?"),
    ("found", "written", STUB, "The spring is stiff."),
    ("q4b", "prose", "Name one limitation."),
    ("limits", "written", STUB, "Three loads are few."),
    ("summary", "given", 'check("everything that is unanswered")'),
]
TESTS = {
    "mean": "mean([1, 2]) == 1.5 and mean_load == 7 / 3",
    "stiffness": "stiffness == 18 and unit == 'N/mm'",
    "drawing": "drawn and drawn[-1] == [2, 4, 8]",
}


def assignment_of(cells=CELLS, name="springs", data=HASH):
    parts = [row[0] for row in cells if KINDS[row[1]][1]]
    stamp = {"assignment": name, "data": {"loads.csv": data}, "parts": parts, "tested": True}
    metadata = {"nbassay": stamp, "kernelspec": {"name": "python3"}}
    release = [_cell(row[0], row[1], row[2].replace(HASH, data)) for row in cells]
    solved = [_cell(row[0], row[1], row[-1].replace(HASH, data)) for row in cells]
    return Assignment.of(name, {"cells": release, "metadata": metadata}, {"cells": solved})


def _cell(name, kind, source):
    cell_type, grade, solution = KINDS[kind]
    cell = {"id": name, "cell_type": cell_type, "source": source, "metadata": {}}
    if name != "identity":
        marks = {"grade_id": name, "grade": grade, "solution": solution, "locked": not solution}
        cell["metadata"]["nbgrader"] = marks | ({"points": 2} if grade else {})
        cell["metadata"]["nbgrader"]["checksum"] = compute_checksum(nbformat.from_dict(cell))
    return cell


def passed(work):
    """The automatic parts that were attempted, and are right when their check is reached."""
    names, right = {}, set()
    for cell in work.cells:
        with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
            if cell.type == "code":
                exec(cell.source, names)
            if cell.id in work.attempts and eval(TESTS[cell.id], names):
                right.add(cell.id)
    return right

"""A small released assignment, written out by hand, with ways to make and run work on it."""

import contextlib
import copy
import io

import damage
import nbformat
from nbgrader.utils import compute_checksum

from nbassay.course.assignment import Assignment, Role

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


PROSE = "The heaviest load pulls the mean up."
SPRINGS = assignment_of()
SOLVED = {cell.id: cell.solution for cell in SPRINGS.cells}
RELEASED = {cell.id: cell.source for cell in SPRINGS.cells}
ALL = set(TESTS)


def finished(assignment=SPRINGS, **sources):
    notebook = damage.Damager(assignment, None).finish()
    for cell in notebook["cells"]:
        cell["source"] = sources.get(cell["id"], cell["source"])
    return notebook


def untouched(**sources):
    return finished(**RELEASED | sources)


def cell_of(notebook, name):
    return next(cell for cell in notebook["cells"] if cell.get("id") == name)


def adding(notebook, after, source, kind="code", like=None):
    cell = {"cell_type": kind, "source": source, "metadata": {}}
    cell["metadata"] = copy.deepcopy(cell_of(notebook, like)["metadata"]) if like else {}
    notebook["cells"].insert(notebook["cells"].index(cell_of(notebook, after)) + 1, cell)
    return notebook


def without(notebook, *names):
    return notebook | {"cells": [cell for cell in notebook["cells"] if cell.get("id") not in names]}


def stripped(notebook):
    cells = [{key: cell[key] for key in ("cell_type", "source")} for cell in notebook["cells"]]
    return {"cells": cells}


def answer(work, part):
    return "\n".join(work.cells[at].source for at in work.attempts[part])


def said(work, words):
    return any(words in note for note in work.notes)


def assert_whole(work):
    assert [cell.id for cell in work.cells if cell.id] == list(RELEASED)
    for cell in work.cells:
        if cell.id and SPRINGS.by_id[cell.id].role in (Role.SUPPLIED, Role.CHECK):
            assert (cell.type, cell.source) == (SPRINGS.by_id[cell.id].type, RELEASED[cell.id])
    assert passed(work) == ALL
    assert not work.unseen & ALL
    for part in ("why", "found", "limits"):
        assert all(line in answer(work, part) for line in SOLVED[part].split("\n"))

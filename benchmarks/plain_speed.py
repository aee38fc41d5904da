"""Stock nbgrader and nbassay on the same plain course: autograde and feedback, whole-process.

    python benchmarks/plain_speed.py [STUDENTS]

One assignment is nbgrader's own quickstart example; the other fits and plots with scikit-learn.
A third of the simulated students hand in the release untouched.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook
from timing import row, run

IMPORTS = """import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
rng = np.random.default_rng(0)
data = pd.DataFrame(rng.normal(size=(500, 4)), columns=list("abcd"))
target = 2 * data.a - data.b + rng.normal(size=500)"""
FITTING = [  # answer, hidden test
    ("model = Ridge().fit(data, target)", "assert abs(model.coef_[0] - 2) < 0.2"),
    ("scores = cross_val_score(Ridge(), data, target)", "assert 0.7 < scores.mean() < 0.9"),
    ("fig, ax = plt.subplots(); ax.scatter(target, model.predict(data))", "assert ax.collections"),
]
SCORES = """select s.student_id, c.name, g.auto_score from grade g
    join base_cell c on c.id = g.cell_id join submitted_notebook n on n.id = g.notebook_id
    join submitted_assignment s on s.id = n.assignment_id order by 1, c.id"""


def seconds(folder, program, commands, name):
    return sum(run(folder, program, command, name).seconds for command in commands)


def write_fitting(folder):
    def cell(source, id, **marks):
        flags = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
        return new_code_cell(source, metadata={"nbgrader": flags | marks | {"grade_id": id}})

    cells = [cell(IMPORTS, "imports", locked=True)]
    for number, (answer, test) in enumerate(FITTING):
        solution = f"### BEGIN SOLUTION\n{answer}\n### END SOLUTION"
        hidden = f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS"
        cells.append(cell(solution, f"answer{number}", solution=True))
        cells.append(cell(hidden, f"test{number}", grade=True, locked=True, points=1))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    folder.mkdir()
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "fit.ipynb")


def hand_in(course, name, students):
    for number in range(students):
        folder = course / "submitted" / f"simulated{number}" / name
        for path in shutil.copytree(course / "release" / name, folder).glob("*.ipynb"):
            notebook = json.loads(path.read_bytes())
            master = json.loads((course / "source" / name / path.name).read_bytes())
            for cell, solved in zip(notebook["cells"], master["cells"], strict=True):
                if number % 3 and cell["metadata"].get("nbgrader", {}).get("solution"):
                    cell["source"] = "".join(solved["source"]) + f"\n# {number}"
            path.chmod(0o644)
            path.write_text(json.dumps(notebook))


def main(students):
    with tempfile.TemporaryDirectory() as folder:
        run(folder, "nbgrader", "quickstart", "stock")
        stock, ours = Path(folder, "stock"), Path(folder, "ours")
        (stock / "nbgrader_config.py").write_text("")  # it names its own folder as the root
        write_fitting(stock / "source" / "fitting")
        for name in ("ps1", "fitting"):
            run(stock, "nbgrader", "generate_assignment", name)
            hand_in(stock, name, students)
        shutil.copytree(stock, ours)
        for name in ("ps1", "fitting"):
            theirs = seconds(stock, "nbgrader", ["autograde", "generate_feedback"], name)
            mine = seconds(ours, "nbassay", ["autograde", "feedback"], name)
            row(name, f"{mine:.1f} s", f"{theirs:.1f} s", f"{theirs / mine:.1f}")
        marks = [
            sqlite3.connect(x / "gradebook.db").execute(SCORES).fetchall() for x in (stock, ours)
        ]
        print(f"{len(marks[0])} marks; differing: {sorted(set(marks[0]) ^ set(marks[1]), key=str)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60)

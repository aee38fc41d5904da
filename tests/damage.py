"""Honest damage to a finished notebook. Each function changes the notebook that it is given."""

import copy
import itertools
import json

from nbassay.course.assignment import Assignment, Role


class Damager:
    """Knows each cell's released id, under the key "was", until `finish` removes it."""

    def __init__(self, assignment: Assignment, rng):
        self.assignment, self.rng = assignment, rng
        self.cells = [self._finished(cell) for cell in assignment.cells]
        metadata = copy.deepcopy(assignment.metadata)
        self.notebook = {"metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        self.prefix, self.file_name = b"", f"{assignment.name}.ipynb"
        self.count = itertools.count()

    def _finished(self, cell):
        made = {"id": cell.id, "cell_type": cell.type, "metadata": copy.deepcopy(cell.metadata)}
        is_answer = cell.role in (Role.ANSWER, Role.WRITTEN)
        return made | {"source": cell.solution if is_answer else cell.source, "was": cell.id}

    def finish(self):
        cells = [{k: v for k, v in cell.items() if k != "was"} for cell in self.cells]
        return self.notebook | {"cells": cells}

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / self.file_name).write_bytes(self.prefix + json.dumps(self.finish()).encode())

    def pick(self, *roles, kind=None):
        """The place of a cell that no damage has touched yet, or None."""
        released = self.assignment.by_id
        places = [
            at
            for at, cell in enumerate(self.cells)
            if "was" in cell and released[cell["was"]].role in roles
            if kind in (None, cell["cell_type"])
        ]
        if not places:
            return None, None
        at = self.rng.choice(places)
        return at, released[self.cells[at].pop("was")]

    def new(self, source, kind="code"):
        return {"id": f"new{next(self.count)}", "cell_type": kind, "metadata": {}, "source": source}

    def copy(self, at, source):
        return copy.deepcopy(self.cells[at]) | {"id": f"new{next(self.count)}", "source": source}


def duplicate(d):
    at, cell = d.pick(*Role)
    if cell:
        d.cells.insert(at + 1, d.copy(at, d.cells[at]["source"]))


def leave_a_copy_of_the_stub(d):
    at, cell = d.pick(Role.ANSWER, Role.WRITTEN)
    if cell:
        d.cells.insert(at + d.rng.randrange(2), d.copy(at, cell.source))


def split(d):
    at, cell = d.pick(Role.ANSWER, Role.WRITTEN, Role.CHECK, Role.SUPPLIED)
    lines = d.cells[at]["source"].split("\n") if cell else []
    if len(lines) > 1:
        cut = d.rng.randrange(1, len(lines))
        rest = "\n".join(lines[cut:])
        d.cells[at]["source"] = "\n".join(lines[:cut])
        kept = d.rng.random() < 0.5  # JupyterLab gives both halves the metadata
        d.cells.insert(at + 1, d.copy(at, rest) if kept else d.new(rest, cell.type))


def reorder(d):
    at, cell = d.pick(*Role)
    if cell:
        moved = d.cells.pop(at)
        ends = [i for i, other in enumerate(d.cells) if "was" in other and "was" in d.cells[i - 1]]
        d.cells.insert(d.rng.choice(ends or [at]), moved)


def retype(d):
    at, cell = d.pick(*Role)
    if cell:
        d.cells[at]["cell_type"] = d.rng.choice(sorted({"code", "markdown", "raw"} - {cell.type}))


def delete_a_locked_cell(d):
    at, cell = d.pick(Role.CHECK, Role.SUPPLIED)
    if cell:
        del d.cells[at]


def edit_a_locked_cell(d):
    at, cell = d.pick(Role.CHECK, Role.SUPPLIED, kind="code")
    if cell:
        edits = [f"import cmath\n{cell.source}", f"{cell.source}\nprint('here')", "pass"]
        d.cells[at]["source"] = d.rng.choice(edits)


def answer_in_a_new_cell(d):
    at, cell = d.pick(Role.ANSWER, Role.WRITTEN)
    if cell:
        d.cells[at]["source"] = d.rng.choice([cell.source, ""])
        below = d.assignment.by_id.get(d.cells[(at + 1) % len(d.cells)].get("was"))
        offsets = [0, 1, 2] if below and below.role is Role.CHECK else [0, 1]
        offset = d.rng.choice(offsets)
        if offset == 2:
            del d.cells[at + 1]["was"]
        d.cells.insert(at + offset, d.new(cell.solution, cell.type))


def replace_an_answer_cell(d):
    at, cell = d.pick(Role.ANSWER, Role.WRITTEN)
    if cell:
        d.cells[at] = d.new(cell.solution, cell.type)


def add_a_helper_cell(d):
    at, cell = d.pick(Role.ANSWER)
    if cell:
        helper = f"helper_{next(d.count)}"
        d.cells[at]["source"] = f"{helper}()\n{cell.solution}"
        d.cells.insert(at, d.new(f"import cmath\n\ndef {helper}():\n    return cmath.pi"))


def strip_metadata(d):
    d.notebook["metadata"] = {}
    for cell in d.cells:
        cell["metadata"] = {}


def strip_ids(d):
    d.notebook["nbformat_minor"] = 0
    for cell in d.cells:
        cell.pop("id", None)


def save_in_colab(d):
    strip_ids(d)
    d.notebook["metadata"] |= {"colab": {"provenance": []}, "widgets": {}}
    for cell in d.cells:
        cell["metadata"] |= {"id": f"Zx{next(d.count):010}"}
    badge = d.new('<a href="colab"><img src="badge.svg" alt="Open In Colab"/></a>', "markdown")
    d.cells.insert(0, badge | {"metadata": {"id": "view-in-github"}})


def save_in_vs_code_on_windows(d):
    d.notebook["metadata"] |= {"kernelspec": {"name": "conda-base-py"}, "vscode": {}}
    d.prefix = b"\xef\xbb\xbf"
    for cell in d.cells:
        cell["source"] = cell["source"].replace("\n", "\r\n").splitlines(keepends=True)


def rename(d):
    d.file_name = "Copy of homework (1).IPYNB"


# In the order in which they can follow one another.
TO_CELLS = [
    duplicate,
    leave_a_copy_of_the_stub,
    split,
    retype,
    delete_a_locked_cell,
    edit_a_locked_cell,
    answer_in_a_new_cell,
    replace_an_answer_cell,
    add_a_helper_cell,
    reorder,
]
TO_FILES = [strip_metadata, strip_ids, save_in_colab, save_in_vs_code_on_windows, rename]


def at_random(assignment, rng, most=5):
    """A finished notebook with several kinds of damage, and their names."""
    damager = Damager(assignment, rng)
    kinds = sorted(rng.choices(TO_CELLS, k=rng.randint(1, most)), key=TO_CELLS.index)
    kinds += [kind for kind in TO_FILES if rng.random() < 0.4]
    for kind in kinds:
        kind(damager)
    return damager, [kind.__name__ for kind in kinds]

import json

import pytest
from springs import (
    ALL,
    PROSE,
    SOLVED,
    SPRINGS,
    STUB,
    adding,
    answer,
    assert_whole,
    assignment_of,
    cell_of,
    finished,
    passed,
    said,
    stripped,
    untouched,
)

from nbassay.errors import NeedsAttention
from nbassay.intake import notebooks
from nbassay.intake.notebooks import align, read_work

WHOLE = json.dumps(finished()).encode()
OTHER = {"cells": [{"cell_type": "code", "source": "import math\nprint(1)"}]}


def read(folder, **files):
    for name, content in files.items():
        raw = content if isinstance(content, bytes) else json.dumps(content).encode()
        (folder / name.replace("_", ".")).write_bytes(raw)
    return read_work(folder, SPRINGS)


def test_sound_work_is_left_as_it_is(tmp_path):
    work = read(tmp_path, springs_ipynb=finished(), timestamp_txt=b"2027-01-01")
    (tmp_path / "submission_secret.txt").write_text("from nbgrader submit")
    assert read(tmp_path) == work
    assert [cell.source for cell in work.cells] == list(SOLVED.values())
    assert [answer(work, part) for part in ("mean", "why")] == [SOLVED["a1"], SOLVED["why"]]
    assert (work.notes, work.unseen) == ((), frozenset())


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({"springs_ipynb_txt": WHOLE}, "renamed"),
        ({"springs_ipynb": b"\xef\xbb\xbf" + WHOLE}, "byte-order mark"),
        ({"a_ipynb": untouched(identity="**Name:** A"), "b_ipynb": WHOLE}, "Of 2 notebooks"),
        ({"a_ipynb": WHOLE, "b_ipynb": stripped(finished())}, "Of 2 notebooks"),
        ({"a_ipynb": OTHER, "b_ipynb": WHOLE}, "Other files"),
    ],
)
def test_the_attempt_is_found_among_the_files(files, note, tmp_path):
    work = read(tmp_path, **files)
    assert_whole(work)
    assert said(work, note)


def test_large_outputs_are_ignored(tmp_path):
    notebook = finished()
    cell_of(notebook, "a1")["outputs"] = [{"output_type": "stream", "text": "x" * 30_000_000}]
    work = read(tmp_path, springs_ipynb=notebook)
    assert_whole(work)
    assert work.notes == ("30 MB of stored output was ignored.",)


def test_a_scan_beside_the_notebook_may_be_a_written_answer(tmp_path):
    assert "why" not in read(tmp_path, springs_ipynb=finished(why=STUB), loads_csv=b"1").attempts
    assert "why" in read(tmp_path, scan_jpg=b"\xff\xd8").attempts


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no files"),
        ({"work_pdf": b"%PDF-1.7"}, "only work.pdf"),
        ({"a_ipynb": b"%PDF-1.7"}, "a PDF"),
        ({"a_ipynb": b"\n<!DOCTYPE html>"}, "a web page"),
        ({"a_ipynb": b""}, "is empty"),
        ({"a_ipynb": WHOLE[:900]}, "cut short"),
        ({"a_ipynb": WHOLE[:900], "b_ipynb": untouched()}, "a.ipynb: .* cut short"),
        ({"a_ipynb": b"[" * 100_000}, "nested too deeply"),
        ({"a_ipynb": [1]}, "no list of cells"),
        ({"a_ipynb": {"worksheets": []}}, "format 3"),
        ({"a_ipynb": {"cells": [{"source": [1]}]}}, "Cell 1 .* corrupt"),
        ({"a_ipynb": finished(assignment_of(name="beams"))}, "'beams', not springs"),
        ({"a_ipynb": OTHER}, "does not look like springs"),
        ({"a_ipynb": WHOLE, "b_ipynb": finished(why=PROSE)}, "attempts: a.ipynb, b.ipynb"),
        ({"a_ipynb": untouched(), "work_py": b"x = 1"}, "may be in work.py"),
        ({"a_ipynb": untouched(), "b_ipynb": OTHER}, "may be in b.ipynb"),
        ({"a_ipynb": {"cells": [{}] * 2001}}, "limit is 2000"),
        ({"a_ipynb": finished(a3="x = 1\n" * 200_000)}, "characters of code"),
        ({f"{n}_ipynb": WHOLE for n in range(21)}, "limit is 20"),
    ],
)
def test_what_cannot_be_graded_names_its_cause(files, cause, tmp_path):
    with pytest.raises(NeedsAttention, match=cause):
        read(tmp_path, **files)


def test_a_file_over_the_limit_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "MAX_BYTES", 100)
    with pytest.raises(NeedsAttention, match="over the limit"):
        read(tmp_path, springs_ipynb=WHOLE)


@pytest.mark.parametrize("junk", [None, 7, "text", [[]], {"a": [None]}])
def test_junk_in_optional_fields_costs_nothing(junk):
    notebook = finished() | {"nbformat_minor": junk}
    notebook["metadata"] = {"kernelspec": junk, "nbassay": {"parts": junk, "data": junk}}
    for at, cell in enumerate(notebook["cells"]):
        marks = dict.fromkeys(["grade_id", "points", "grade", "checksum"], junk)
        cell |= {"metadata": junk if at % 2 else {"nbgrader": marks}, "attachments": junk}
    assert passed(align(notebook, SPRINGS)) == ALL


@pytest.mark.parametrize(
    "code", ["(" * 5000, "x = " + "1+" * 9000 + "1", "\0", "\ud800", "0x" + "f" * 9000]
)
def test_code_that_python_cannot_parse_harms_no_other_part(code):
    notebook = adding(finished(summary=code), "drawing", f"stiffness = {code}")
    assert passed(align(notebook, SPRINGS)) == ALL

import copy
import random

import damage
import pytest
from springs import (
    ALL,
    CELLS,
    PROSE,
    RELEASED,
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
    without,
)

from nbassay.errors import NeedsAttention
from nbassay.intake.notebooks import align, read_work


@pytest.mark.parametrize("kind", damage.TO_CELLS + damage.TO_FILES)
def test_each_damage_is_repaired_and_noted(kind, tmp_path):
    for seed in range(25):
        damager = damage.Damager(SPRINGS, random.Random(seed))
        kind(damager)
        damager.save(tmp_path)
        work = read_work(tmp_path, SPRINGS)
        assert_whole(work)
        assert work.notes or damager.finish() == finished()


def test_combined_damage_is_repaired():
    for seed in range(600):
        damager, kinds = damage.at_random(SPRINGS, random.Random(seed))
        notebook = damager.finish()
        before = copy.deepcopy(notebook)
        print(seed, kinds)
        assert_whole(align(notebook, SPRINGS))
        assert notebook == before


def test_any_order_of_the_cells_is_repaired():
    for seed in range(50):
        notebook = finished()
        random.Random(seed).shuffle(notebook["cells"])
        assert_whole(align(notebook, SPRINGS))


@pytest.mark.parametrize(
    "kind", [damage.duplicate, damage.retype, damage.reorder, *damage.TO_FILES]
)
def test_damage_alone_is_no_attempt(kind):
    for seed in range(25):
        damager = damage.Damager(SPRINGS, random.Random(seed))
        for cell in damager.cells:
            cell["source"] = RELEASED[cell["id"]] + "\n"
        kind(damager)
        assert align(damager.finish(), SPRINGS).attempts == {}


# Supplied cells


@pytest.mark.parametrize("prepare", [dict, stripped])
@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (RELEASED["values"].replace("0.5", "5"), "GAUGE"),
        (RELEASED["values"] + "\nGAUGE *= 2", "GAUGE"),
        (RELEASED["values"] + "\nLOADS[0] = 9", "LOADS"),
        (RELEASED["values"] + "\nLOADS.append(9)", "LOADS"),
        (RELEASED["values"] + "\nif True:\n    check = None", "check"),
    ],
)
def test_an_override_is_undone_and_an_import_kept(edit, name, prepare):
    uses_it = "cmath.pi\n" + SOLVED["a2"]
    work = align(prepare(finished(values=f"import cmath\n{edit}", a2=uses_it)), SPRINGS)
    assert_whole(work)
    assert said(work, f"supplied `{name}` was undone")


@pytest.mark.parametrize(
    "edit",
    [
        RELEASED["values"].replace("import math", "import math, cmath"),
        RELEASED["values"] + "\n%pip install numpy\n!ls\nimport cmath",
        RELEASED["values"] + "\nfor i in [1]:\n    import cmath",
        RELEASED["values"] + "\nimport cmath\nthis is ( not Python",
    ],
)
def test_code_added_to_a_supplied_cell_runs_beside_it(edit):
    work = align(finished(values=edit), SPRINGS)
    assert work.cells[3].source == RELEASED["values"]
    assert (work.cells[4].id, work.cells[4].type) == (None, "code")
    assert "cmath" in work.cells[4].source
    assert "LOADS" not in work.cells[4].source


def test_a_changed_copy_of_supplied_code_is_the_students_own_only_elsewhere():
    beside = align(adding(finished(), "values", "GAUGE = 9", like="values"), SPRINGS)
    assert_whole(beside)
    reused = "LOADS = [0]\nshown = [2, 4, 8]\ndrawn.append(shown)"
    notebook = adding(finished(a3="# TODO"), "a3", reused, like="values")
    assert reused in answer(align(notebook, SPRINGS), "drawing")


# Answers out of place


@pytest.mark.parametrize(
    "notebook",
    [
        finished(a2=RELEASED["a2"], stiffness=f"{SOLVED['a2']}\n{RELEASED['stiffness']}"),
        finished(a2=RELEASED["a2"], stiffness=f"{RELEASED['stiffness']}\n{SOLVED['a2']}"),
        finished(a2=f"{SOLVED['a2']}\n{RELEASED['a2']}"),
        finished(
            a1=RELEASED["a1"], a2=f"{SOLVED['a1'].replace('LOADS', '[1, 2, 4]')}\n{SOLVED['a2']}"
        ),
        without(finished(a2=f"{SOLVED['a2']}\n{RELEASED['stiffness']}"), "stiffness"),
        adding(finished(a1=RELEASED["a1"]), "why", SOLVED["a1"]),
        adding(
            adding(finished(a2=RELEASED["a2"]), "summary", "stiffness = top + 2\nunit = 'N/mm'"),
            "summary",
            "top = max(LOADS) / GAUGE",
        ),
        adding(finished(), "stiffness", "stiffness = 'reused'"),
        adding(finished(), "summary", "stiffness = 0\nunit = 0", like="a2"),
    ],
)
def test_answers_reach_their_check(notebook):
    assert_whole(align(notebook, SPRINGS))


def test_a_later_cell_is_not_brought_up_over_an_answer():
    notebook = finished(a2="stiffness = 18\nunit = ...", a3="stiffness = 0\nunit = str(stiffness)")
    assert answer(align(notebook, SPRINGS), "stiffness") == "stiffness = 18\nunit = ..."


def test_a_function_cut_after_an_inner_return_is_joined():
    top = "def mean(values):\n    def total():\n        return sum(values)"
    rest = "    return total() / len(values)\nmean_load = mean(LOADS)"
    assert_whole(align(adding(finished(a1=top), "a1", rest), SPRINGS))


def test_a_loop_variable_draws_no_code_from_a_moved_cell():
    notebook = finished(**{name: SOLVED[name] + "\nfor n in [1]:\n    n" for name in ("a1", "a3")})
    notebook["cells"].insert(0, notebook["cells"].pop(14))
    assert all(cell.id for cell in align(notebook, SPRINGS).cells)


def test_a_timed_answer_in_a_new_cell_is_found():
    timed = "%%time\n!ls\n%time stiffness = 18\nunit = 'N/mm'"
    work = align(adding(untouched(), "doubled", timed), SPRINGS)
    assert answer(work, "stiffness").strip() == timed


def test_code_shown_as_markdown_runs_but_prose_does_not():
    notebook = finished(a2=f"```python\n{SOLVED['a2']}\n```", a3="I could not do this one.")
    cell_of(notebook, "a2")["cell_type"] = cell_of(notebook, "a3")["cell_type"] = "markdown"
    work = align(notebook, SPRINGS)
    assert passed(work) == {"mean", "stiffness"}
    assert [work.cells[at].type for at in work.attempts["drawing"]] == ["code", "markdown"]


def test_a_name_that_the_master_reuses_does_not_answer_the_later_part():
    cells = [
        (*row[:2], *(text.replace("stiffness =", "mean_load =") for text in row[2:]))
        for row in CELLS
    ]
    twice = assignment_of(cells)
    notebook = finished(twice, a2=twice.by_id["a2"].source)
    assert "stiffness" not in align(notebook, twice).attempts


def test_two_different_answers_with_a_check_each_go_to_a_person():
    notebook = adding(finished(), "stiffness", RELEASED["stiffness"], like="stiffness")
    adding(notebook, "stiffness", "stiffness = 5\nunit = 'N'", like="a2")
    with pytest.raises(NeedsAttention, match=r"Stiffness” twice.* cells 12 and 14"):
        align(notebook, SPRINGS)


# Written answers


@pytest.mark.parametrize(
    "notebook",
    [
        untouched(why=f"{STUB}\n{PROSE}"),
        untouched(q1b=f"{RELEASED['q1b']}\n{PROSE}"),
        untouched(q1=f"{RELEASED['q1']} {PROSE}"),
        untouched(a1=f"{SOLVED['a1']}\n# {PROSE}"),
        untouched(mean=f"{RELEASED['mean']}\nprint('{PROSE}')"),
        adding(untouched(), "why", PROSE, "raw"),
        adding(untouched(), "why", PROSE, "code"),
        adding(untouched(), "q1", PROSE, "markdown"),
        adding(untouched(), "summary", PROSE, "markdown"),
        without(adding(untouched(), "q3", PROSE, "markdown"), "why"),
        without(adding(untouched(), "q1", PROSE, "markdown"), "q1"),
    ],
)
def test_text_anywhere_in_the_section_is_an_attempt(notebook):
    assert PROSE in answer(align(notebook, SPRINGS), "why")


@pytest.mark.parametrize("name", ["why", "q1b"])
def test_a_picture_is_an_attempt(name):
    notebook = untouched()
    cell_of(notebook, name)["attachments"] = {"a.png": {"image/png": ["iVBO", "Rw=="]}}
    work = align(notebook, SPRINGS)
    pictures = [work.cells[at].attachments for at in work.attempts["why"]]
    assert {"a.png": {"image/png": "iVBORw=="}} in pictures


@pytest.mark.parametrize(
    "notebook",
    [
        finished(why=STUB),
        finished(why=" \n"),
        without(finished(), "why"),
        finished(why=STUB, identity="**Name:** A B\n\n**Email:** a@b"),
        adding(finished(why=STUB), "q1", "import cmath  # for later"),
        adding(finished(why=STUB), "q2", PROSE, "markdown"),
    ],
)
def test_an_untouched_written_part(notebook):
    assert set(align(notebook, SPRINGS).attempts) == ALL | {"found", "limits"}


def test_a_supplied_picture_is_no_attempt():
    shown = [(*r[:2], r[2] + "![](attachment:a.png)") if r[0] == "q1b" else r for r in CELLS]
    notebook = finished(assignment_of(shown), why=STUB)
    cell_of(notebook, "q1b")["attachments"] = {"a.png": {"image/png": "iVBO"}}
    work = align(notebook, assignment_of(shown))
    assert ("why" in work.attempts, work.notes) == (False, ())
    assert work.cells[7].attachments


def test_two_answers_in_one_cell_reach_the_marker_of_both():
    work = align(finished(limits=STUB), SPRINGS)
    assert SOLVED["found"] in answer(work, "limits")
    assert answer(work, "found") == SOLVED["found"]


# Earlier releases


@pytest.mark.parametrize("prepare", [dict, stripped])
def test_parts_added_since_are_unseen(prepare):
    earlier = assignment_of(
        [r for r in CELLS if r[0] not in ("q3", "a3", "drawing", "q4b", "limits")]
    )
    work = align(prepare(adding(finished(earlier), "stiffness", "print(1)")), SPRINGS)
    assert work.unseen == {"drawing", "limits"}
    assert "drawing" not in work.attempts
    assert passed(work) == {"mean", "stiffness"}


def test_a_deleted_question_is_untouched_not_unseen():
    work = align(without(finished(), "q3", "a3", "drawing"), SPRINGS)
    assert not work.unseen
    assert "drawing" not in work.attempts


def test_a_part_removed_since_still_serves_later_answers():
    now = assignment_of([row for row in CELLS if row[0] not in ("q1", "a1", "mean")])
    work = align(finished(), now)
    assert passed(work) == {"stiffness", "drawing"}
    assert said(work, "no longer has")


def test_the_answer_to_a_withdrawn_question_joins_no_other():
    now = assignment_of([row for row in CELLS if row[0] not in ("q1b", "why", "q4b", "limits")])
    work = align(finished(), now)
    assert [answer(work, part) for part in ("mean", "found")] == [SOLVED["a1"], SOLVED["found"]]
    assert SOLVED["why"] in [cell.source for cell in work.cells]


def test_an_earlier_wording_is_not_the_students():
    def reworded(text):
        return text.replace("summary here", "choice").replace("0.5", "5").replace("# TODO", "# ?")

    earlier = assignment_of([(*row[:2], *map(reworded, row[2:])) for row in CELLS])
    work = align(finished(earlier, **{cell.id: cell.source for cell in earlier.cells}), SPRINGS)
    assert [cell.source for cell in work.cells] == list(RELEASED.values())
    assert work.attempts == {}
    assert not said(work, "undone")


@pytest.mark.parametrize("prepare", [dict, stripped, lambda notebook: without(notebook, "setup")])
def test_work_on_other_data_goes_to_a_person(prepare):
    with pytest.raises(NeedsAttention, match=r"other data \(loads.csv\)"):
        align(prepare(finished(assignment_of(data="cd" * 32))), SPRINGS)

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select
from tiny_course import NAME, POINTS, configure, grade, mark, release
from written_class import (
    PIXEL,
    RUBRIC,
    give,
    grade_work,
    look,
    make_class,
    open_desk,
    write_rubric,
)

from nbassay.course.rubric import Item
from nbassay.errors import Refusal
from nbassay.gradebook import marks
from nbassay.gradebook.marks import Choice, Conflict
from nbassay.reports.standings import State, standings

ESSAY = (NAME, "essay")
CARE = 'items.care = {{ points = {}, text = "Is careful" }}'


@pytest.fixture
def tiny(tmp_path):
    return make_class(tmp_path, {"ann": "It is stiff.", "bob": "It is stiff.", "cy": "No idea."})


def totals(course):
    return {id: standing.total for id, standing in standings(course, NAME).students.items()}


def rows_of(desk, kind="part"):
    return {row["name"]: row for row in desk.queue(kind, desk.key(ESSAY))["rows"]}


def save(desk, rows, *ticked, marker="ada", adjustment=0.0, comment=""):
    version = look(desk, "ann")[1]["version"]
    seen = {row["id"]: row["seen"] for row in rows}
    return desk.save(marker, seen, Choice(ticked, adjustment, comment), version)


def set_points(desk, **points):
    question = look(desk, "ann")[1]
    items = [Item(id, worth, id) for id, worth in points.items()]
    return desk.change_rubric("ben", question["key"], items, question["version"])


def test_a_mark_is_saved_with_who_and_when(tiny):
    give(tiny, "ann", "claim", comment="Add the unit.")
    row, _ = look(desk := open_desk(tiny), "ann")
    assert (row["manual"], row["ticked"], row["comment"]) == (3, ("claim",), "Add the unit.")
    assert row["marker"] == "ada" and row["time"] <= marks.now()
    with desk.book.reading() as db:
        (entry,) = db.execute(select(marks.log))
    assert (entry.student, entry.before["score"], entry.after["score"]) == ("ann", None, 3)
    assert totals(tiny) == {"ann": 9, "bob": None, "cy": None}


def test_a_score_stays_between_zero_and_the_maximum(tiny):
    give(tiny, "ann", "claim", adjustment=7)
    give(tiny, "bob", "unit", adjustment=-7)
    assert totals(tiny) == {"ann": 10, "bob": 6, "cy": None}


def test_a_comment_alone_is_no_score(tiny):
    give(tiny, "ann", adjustment=None, comment="To discuss.")
    assert standings(tiny, NAME).students["ann"].state is State.UNMARKED


def test_answers_are_identical_only_if_all_that_is_shown_is(tiny):
    def draw(cells):
        cells[3]["outputs"] = [{"output_type": "display_data", "data": {"image/png": PIXEL}}]

    def attach(cells):
        cells[5]["attachments"] = {"a.png": {"image/png": PIXEL}}

    grade_work(tiny, "values", "It is stiff.", written={"values": {"slope": "1"}})
    grade_work(tiny, "figure", "It is stiff.", edit=draw)
    grade_work(tiny, "picture", "It is stiff.", edit=attach)
    for student in ("scan", "another scan"):
        grade_work(tiny, student, "It is stiff.")
        (tiny.submitted(student, NAME) / "answers.pdf").write_text(student)
    for student in ("notebook", "another notebook"):
        grade_work(tiny, student, "It is stiff.")
        (tiny.submitted(student, NAME) / "answers.ipynb").write_text(student)
    contents = {name: row["content"] for name, row in rows_of(open_desk(tiny)).items()}
    assert contents.pop("ann") == contents["bob"]
    assert len(set(contents.values())) == len(contents) == 9


def test_similar_answers_stand_in_a_row(tmp_path):
    stems = ["the slope of the line gives the stiffness", "noise makes each reading scatter a bit"]
    essays = {f"{kind}{n}": f"{stems[kind]} {n}" for n in range(5) for kind in (0, 1)}
    order = "".join(name[0] for name in rows_of(open_desk(make_class(tmp_path, essays))))
    assert order in ("0000011111", "1111100000")


def test_an_answer_comes_with_its_words_values_and_figures(tiny):
    def draw(cells):
        figure = {"output_type": "display_data", "data": {"image/png": PIXEL}}
        cells[3]["outputs"] = [{"output_type": "stream", "text": "chatter"}, figure]

    grade_work(tiny, "ann", "It is $E + 1$ GPa.", edit=draw)
    desk = open_desk(tiny)
    answer = desk.answer(desk.key("ann"), desk.key(ESSAY))
    assert "<math" in answer["html"] and (answer["words"], answer["values"]) == (
        4,
        {"slope": "6.8"},
    )
    assert PIXEL in answer["context"] and "chatter" not in answer["context"]
    question = look(desk, "ann")[1]
    assert question["words"] == (3, 6) and "Because." in question["model"][0][1]


def test_a_group_is_marked_whole_or_not_at_all(tiny):
    rows = rows_of(desk := open_desk(tiny))
    give(tiny, "bob", "unit", marker="ben")
    with pytest.raises(Conflict, match="ben gave it 1"):
        save(desk, [rows["ann"], rows["bob"]], "claim")
    assert totals(tiny) == {"ann": None, "bob": 7, "cy": None}


def test_of_tas_who_save_at_once_exactly_one_succeeds(tiny):
    desks = [open_desk(tiny) for _ in range(4)]
    row = rows_of(desks[0])["cy"]

    def attempt(number):
        try:
            return save(desks[number], [row], adjustment=number, marker=f"ta{number}")["rows"][0]
        except Conflict:
            return None

    with ThreadPoolExecutor(4) as pool:
        (winner,) = filter(None, pool.map(attempt, range(4)))
    assert totals(tiny)["cy"] == 6 + winner["manual"]


def test_an_answer_that_changed_on_screen_is_not_marked(tiny):
    row = rows_of(desk := open_desk(tiny))["cy"]
    grade_work(tiny, "cy", "Now I know.")
    with pytest.raises(Conflict, match="has changed since you opened it"):
        save(desk, [row])


def test_marks_survive_a_regrade_and_a_new_answer_asks_for_another_look(tiny):
    give(tiny, "ann", "claim")
    give(tiny, "cy", "unit")
    grade_work(tiny, "ann", "It is stiff.", fit={"score": 1.0})
    grade_work(tiny, "cy", "Now I know.")
    assert totals(tiny) == {"ann": 6, "bob": None, "cy": None}
    (row,) = rows_of(desk := open_desk(tiny), "flagged").values()
    assert (row["name"], row["ticked"]) == ("cy", ("unit",))
    action = save(desk, [row], "unit")["action"]
    assert totals(tiny)["cy"] == 7
    desk.undo("ada", action)
    assert standings(tiny, NAME).students["cy"].state is State.FLAGGED


def test_marks_from_formgrader_show_and_are_not_overwritten_unseen(tiny):
    from nbgrader.api import Gradebook as Theirs

    give(tiny, "ann", "claim")
    stale = rows_of(desk := open_desk(tiny))["ann"]
    with Theirs(tiny.db_url, tiny.course_id) as theirs:  # as formgrader's handlers do
        grade = theirs.find_grade("essay", NAME, NAME, "ann")
        assert grade.score == 3 and not grade.needs_manual_grade
        grade.manual_score = 2.5
        theirs.find_comment("essay", NAME, NAME, "ann").manual_comment = "Vague."
        theirs.find_comment("fit_answer", NAME, NAME, "ann").manual_comment = "Neat."
        theirs.db.commit()
    assert desk.answer(desk.key("ann"), desk.key((NAME, "fit")))["remarks"] == ["Neat."]
    with pytest.raises(Conflict, match=r"formgrader gave it 2\.5"):
        save(desk, [stale], "unit")
    row = rows_of(desk)["ann"]
    assert (row["manual"], row["ticked"], row["comment"]) == (2.5, (), "Vague.")
    assert set_points(desk, claim=2, unit=2) == {"rescored": 0}


def test_an_override_needs_a_reason(tiny):
    with pytest.raises(Refusal, match="Give a reason"):
        give(tiny, "ann", part="fit", adjustment=1)
    give(tiny, "ann", part="fit", adjustment=1, comment="Typed in.")
    give(tiny, "ann", "claim", "unit")
    assert totals(tiny)["ann"] == 7


def test_undo_restores_each_earlier_mark(tiny):
    mark(tiny, "bob", "essay", 2.0, "From formgrader.")
    rows = rows_of(desk := open_desk(tiny))
    action = save(desk, [rows["ann"], rows["bob"]], "claim", comment="Good.")["action"]
    with pytest.raises(Refusal, match="no such action"):
        desk.undo("ben", action)
    desk.undo("ada", action)
    assert rows_of(desk) == rows


def test_undo_leaves_a_later_mark_by_someone_else(tiny):
    action = give(tiny, "ann", "claim")["action"]
    give(tiny, "ann", "unit", marker="ben")
    with pytest.raises(Conflict, match="ben has changed"):
        open_desk(tiny).undo("ada", action)
    assert totals(tiny)["ann"] == 7


def test_changing_an_items_points_rescores_everyone_who_has_it(tiny):
    give(tiny, "ann", "claim")
    second = give(tiny, "ann", "claim", "unit")["action"]
    give(tiny, "bob", "claim", adjustment=-0.5)
    give(tiny, "cy")
    desk = open_desk(tiny)
    assert set_points(desk, claim=2, unit=2) == {"rescored": 1}
    assert totals(tiny) == {"ann": 10, "bob": 7.5, "cy": 6}
    desk.undo("ada", second)
    assert totals(tiny)["ann"] == 8


def test_a_mark_by_an_outdated_rubric_is_refused(tiny):
    row, question = look(desk := open_desk(tiny), "ann")
    set_points(desk, claim=2, unit=2)
    with pytest.raises(Conflict, match="rubric"):
        desk.save("ada", {row["id"]: row["seen"]}, Choice(("claim",), 0), question["version"])


@pytest.mark.parametrize(
    ("points", "why"),
    [
        ({"claim": 4}, "cannot be removed"),
        ({"claim": 5, "unit": 1}, "between -4 and 4"),
        ({"claim": 3, "unit": 1} | dict.fromkeys("abcdefgh", 0), "at most 9"),
    ],
)
def test_a_wrong_rubric_is_refused(tiny, points, why):
    with pytest.raises(Refusal, match=why):
        set_points(open_desk(tiny), **points)


def test_editing_the_rubric_file_rescores_and_keeps_what_tas_changed(tiny):
    set_points(open_desk(tiny), claim=3, unit=0.5, sloppy=-1)
    give(tiny, "ann", "claim", "unit", "sloppy")
    write_rubric(tiny, RUBRIC.replace("points = 3", "points = 2") + CARE.format(1))
    row, question = look(open_desk(tiny), "ann")
    assert [item["points"] for item in question["items"]] == [2, 0.5, 1, -1]
    assert (row["manual"], row["marker"], row["flag"]) == (1.5, "ada", "")


def test_rewording_the_rubric_leaves_the_class_graded(tiny):
    give(tiny, "ann", "claim")
    write_rubric(tiny, RUBRIC.replace("Gives its unit", "Has a unit"))
    assert standings(tiny, NAME).students["ann"].total == 9


def test_a_rubric_that_no_longer_adds_up_rescores_nobody(tiny):
    give(tiny, "ann", "unit")
    write_rubric(tiny, RUBRIC.replace("points = 1", "points = 10"))
    with pytest.raises(Refusal, match="adds up to 13"):
        standings(tiny, NAME)
    write_rubric(tiny, RUBRIC)
    assert standings(tiny, NAME).students["ann"].score == 7


def test_an_adjustment_is_flagged_when_points_and_rubric_change_before_a_regrade(tiny):
    give(tiny, "ann", "unit", adjustment=1.0)
    release(tiny, POINTS | {"essay": 8})
    write_rubric(tiny, RUBRIC.replace("points = 1", "points = 2") + CARE.format(3))
    assert "points changed" in look(open_desk(tiny), "ann")[0]["flag"]


def test_an_open_page_takes_up_new_settings(tiny):
    desk = open_desk(tiny)
    configure(tiny, "c.Course.excused = {'hw': ['cy']}")
    assert "cy" not in rows_of(desk)


def test_renaming_an_item_in_the_file_costs_no_one_points(tiny):
    give(tiny, "ann", "claim", "unit")
    write_rubric(tiny, RUBRIC.replace("items.claim", "items.slope"))
    row, _ = look(open_desk(tiny), "ann")
    assert row["manual"] == 4 and "no longer in the rubric" in row["flag"]


def test_each_kind_of_waiting_has_its_queue(tiny):
    tiny = configure(tiny, "c.Course.excused = {'hw': ['cy']}")
    grade_work(tiny, "ann", fit={"score": None, "note": "It cannot be read."})
    grade_work(tiny, "blank", written={"score": 0.0})
    grade(tiny, "pdf", status="needs_attention")
    overview = (desk := open_desk(tiny)).overview()
    assert [overview[queue] for queue in ("undecided", "attention", "flagged")] == [1, 1, 0]
    assert [(part["done"], part["total"]) for part in overview["parts"]] == [(2, 3), (3, 3), (1, 3)]
    assert list(rows_of(desk, "undecided")) == ["ann"] and list(rows_of(desk))[-1] == "blank"
    assert desk.answer(desk.key("ann"), desk.key((NAME, "fit")))["note"] == "It cannot be read."
    assert [row["name"] for row in desk.queue("attention", "")["rows"]] == ["pdf"] * 3


def test_news_tells_what_others_did_and_have_open(tiny):
    desk = open_desk(tiny)
    since = desk.queue("part", desk.key(ESSAY))["change"]
    (row,) = give(tiny, "cy", "unit", marker="ben")["rows"]
    open_desk(tiny).announce("ben", [row["id"]])
    desk.announce("ada", ["mine"])
    news = desk.news("ada", since)
    assert news["rows"] == [row] and news["open"] == {row["id"]: "ben"}
    assert desk.news("ada", news["change"])["rows"] == []

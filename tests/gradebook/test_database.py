import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from nbgrader import api, dbutil
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateTable
from tiny_course import NAME, configure, grade, make_course

from nbassay.errors import Refusal
from nbassay.gradebook import database, tables
from nbassay.gradebook.book import Gradebook, Student
from nbassay.reports.standings import standings


def clauses(table):
    statement = str(CreateTable(table).compile(dialect=postgresql.dialect()))
    return {line.strip(" \t,") for line in statement.splitlines()}


def test_our_copy_of_the_schema_is_nbgraders():
    for name, theirs in api.Base.metadata.tables.items():
        assert clauses(tables.metadata.tables[name]) == clauses(theirs)
    assert ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head() == tables.NBGRADER_REVISION


@pytest.mark.filterwarnings("ignore:Object of type .* not in session")  # within nbgrader
def test_a_gradebook_that_nbgrader_made_keeps_its_marks(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # for alembic
    with api.Gradebook(f"sqlite:///{tmp_path}/gradebook.db") as theirs:
        theirs.add_assignment(NAME)
        theirs.add_notebook(NAME, NAME)
        theirs.add_grade_cell("essay", NAME, NAME, max_score=4, cell_type="markdown")
        theirs.add_grade_cell("fit", NAME, NAME, max_score=4, cell_type="code")
        theirs.add_student("ada")
        theirs.add_submission(NAME, "ada")
        essay = theirs.find_grade("essay", NAME, NAME, "ada")
        essay.manual_score, essay.needs_manual_grade = 3, False
        theirs.find_grade("fit", NAME, NAME, "ada").auto_score = 0
        theirs.db.commit()
    course = make_course(tmp_path)
    assert [(move.part, move.old, move.new) for move in grade(course, "ada")] == [("fit", 0, 4)]
    assert standings(course, NAME).students["ada"].total == 9


@pytest.mark.parametrize(
    ("change", "mend"),
    [
        ("UPDATE nbassay_format SET version = version + 1", "newer nbassay"),
        ("UPDATE alembic_version SET version_num = '167914646830'", "nbgrader db upgrade"),
    ],
)
def test_another_format_is_refused(tmp_path, change, mend):
    course = make_course(tmp_path)
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as db, db:
        db.execute(change)
    with pytest.raises(Refusal, match=mend):
        Gradebook(course)


def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    course = make_course(tmp_path)
    (tmp_path / "gradebook.db").write_text("student,grade\n" * 20)
    with pytest.raises(Refusal, match=r"gradebook\.db.*Restore it"):
        Gradebook(course)
    assert (tmp_path / "gradebook.db").read_text() == "student,grade\n" * 20


@pytest.mark.parametrize("url", ["gradebook.db", "sqlite://", "postgresql://ta:hush@/x?host={}"])
def test_an_unusable_address_names_the_setting_and_not_the_password(tmp_path, url):
    setting = f"c.CourseDirectory.db_url = {url.format(tmp_path)!r}"
    with pytest.raises(Refusal, match="db_url") as refusal:
        Gradebook(configure(make_course(tmp_path), setting))
    assert "hush" not in str(refusal.value)


def test_a_relative_address_starts_at_the_course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_course(tmp_path / "course", "c.CourseDirectory.db_url = 'sqlite:///marks.db'")
    assert list(tmp_path.rglob("*.db")) == [tmp_path / "course" / "marks.db"]


def test_a_writer_that_never_ends_is_reported_and_blocks_no_reader(tmp_path, monkeypatch):
    course = make_course(tmp_path)
    grade(course, "ada")
    monkeypatch.setattr(database, "WAIT_SECONDS", 0)
    with Gradebook.open(course) as book, book.writing():
        assert standings(course, NAME).students["ada"].score == 6
        with pytest.raises(Refusal, match="other program"):
            book.update_students([Student("bo")])

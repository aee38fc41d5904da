"""nbgrader's tables, and ours beside them.

nbgrader's are declared again because importing it takes seconds. A test compares the two.
"""

import uuid

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Enum,
    Float,
    ForeignKey,
    Index,
    Integer,
    Interval,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

NBGRADER_REVISION = "e43177bfe90b"  # of its schema, as Alembic names it
FORMAT = 1  # of the nbassay_* tables

metadata = MetaData()


def new_id() -> str:
    return uuid.uuid4().hex


def _id() -> Column:
    return Column("id", String(32), primary_key=True, default=new_id)


def _name() -> Column:
    return Column("name", String(128), nullable=False)


def _link(name: str, table: str, nullable: bool = True) -> Column:
    return Column(name, String(32), ForeignKey(f"{table}.id"), nullable=nullable)


def _cell_table(name: str, *columns: Column) -> Table:
    key = Column("id", String(32), ForeignKey("base_cell.id"), primary_key=True)
    return Table(name, metadata, key, *columns)


def _cell_type(enum: str) -> Column:
    return Column("cell_type", Enum("code", "markdown", name=enum), nullable=False)


def _graded() -> tuple[Column, Column]:
    return Column("max_score", Float, nullable=False), _cell_type("grade_cell_type")


alembic_version = Table(
    "alembic_version", metadata, Column("version_num", String(32), nullable=False)
)
course = Table("course", metadata, Column("id", String(128), primary_key=True, unique=True))
assignment = Table(
    "assignment",
    metadata,
    _id(),
    Column("name", String(128), unique=True, nullable=False),
    Column("duedate", DateTime),  # nbgrader's times are UTC, without a zone
    Column("course_id", String(128), ForeignKey("course.id"), nullable=False),
)
notebook = Table(
    "notebook",
    metadata,
    _id(),
    _name(),
    _link("assignment_id", "assignment"),
    Column("kernelspec", String(1024)),
    UniqueConstraint("name", "assignment_id"),
)
base_cell = Table(
    "base_cell",
    metadata,
    _id(),
    _name(),
    _link("notebook_id", "notebook", nullable=False),
    Column("type", String(50)),
    UniqueConstraint("name", "notebook_id", "type"),
)
grade_cells = _cell_table("grade_cells", *_graded())
solution_cells = _cell_table("solution_cells")
task_cells = _cell_table("task_cells", *_graded())
source_cell = Table(
    "source_cell",
    metadata,
    _id(),
    _name(),
    _cell_type("source_cell_type"),
    Column("locked", Boolean, nullable=False),
    Column("source", Text),
    Column("checksum", String(128)),
    _link("notebook_id", "notebook"),
    UniqueConstraint("name", "notebook_id"),
)
student = Table(
    "student",
    metadata,
    Column("id", String(128), primary_key=True),
    Column("first_name", String(128)),
    Column("last_name", String(128)),
    Column("email", String(128)),
    Column("lms_user_id", String(128)),
)
submitted_assignment = Table(
    "submitted_assignment",
    metadata,
    _id(),
    _link("assignment_id", "assignment"),
    Column("student_id", String(128), ForeignKey("student.id")),
    Column("timestamp", DateTime),
    Column("extension", Interval),
    UniqueConstraint("assignment_id", "student_id"),
)
submitted_notebook = Table(
    "submitted_notebook",
    metadata,
    _id(),
    _link("assignment_id", "submitted_assignment"),
    _link("notebook_id", "notebook"),
    Column("flagged", Boolean, default=False),
    Column("late_submission_penalty", Float),
    UniqueConstraint("notebook_id", "assignment_id"),
)
grade = Table(
    "grade",
    metadata,
    _id(),
    _link("notebook_id", "submitted_notebook"),
    _link("cell_id", "base_cell"),
    Column("auto_score", Float),
    Column("manual_score", Float),
    Column("extra_credit", Float),
    # Together with a manual score, this means that a person must look at that score again.
    Column("needs_manual_grade", Boolean, nullable=False),
    UniqueConstraint("cell_id", "notebook_id"),
)
comment = Table(
    "comment",
    metadata,
    _id(),
    _link("notebook_id", "submitted_notebook"),
    _link("cell_id", "base_cell"),
    Column("auto_comment", Text),
    Column("manual_comment", Text),
    UniqueConstraint("cell_id", "notebook_id"),
)
Index("nbassay_grades_by_notebook", grade.c.notebook_id)
Index("nbassay_comments_by_notebook", comment.c.notebook_id)

# Ours have no foreign keys, which would stop nbgrader from removing its own rows.

stored_format = Table("nbassay_format", metadata, Column("version", Integer, nullable=False))
outline = Table(
    "nbassay_outline",
    metadata,
    Column("assignment_id", String(32), primary_key=True),
    Column("parts", JSON, nullable=False),  # in the order of the notebooks, which nbgrader forgets
)
result = Table(
    "nbassay_result",
    metadata,
    Column("submission_id", String(32), primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("work", Text, nullable=False),  # digest of the submitted files
    Column("file_digest", Text, nullable=False),  # of result.json
    Column("scores", JSON, nullable=False),  # [notebook, part, score], to tell what a regrade moves
)
basis = Table(  # what a grade rests on
    "nbassay_basis",
    metadata,
    Column("grade_id", String(32), primary_key=True),
    Column("answer", Text),
    Column("work", Text),
    Column("points", Float),
    Column("flag", Text),  # why the manual score needs another look
    Column("comment", Text),  # for a test cell, on which nbgrader allows none
)
shelf = Table(  # grades and comments whose cell or submission is gone, in case it returns
    "nbassay_shelf",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("assignment_id", String(32), nullable=False),
    Column("student", String(128), nullable=False),
    Column("notebook", String(128), nullable=False),
    Column("cell", String(128), nullable=False),
    Column("kind", String(16), nullable=False),  # the table it came from
    Column("content", JSON, nullable=False),
    Index("nbassay_shelf_owner", "assignment_id", "student"),
)

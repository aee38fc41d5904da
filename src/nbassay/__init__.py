"""nbassay: a notebook grader built on nbgrader and pytest.

Every process imports this file, so it imports nothing until asked.
"""

from typing import Any


def set_up() -> None:
    """In a master notebook: run the set-up cell that the release will carry."""
    from nbassay.release.setup_cell import run_in_master

    run_in_master()


def configure_nbgrader(config: Any, config_file: str) -> None:
    """In nbgrader_config.py: hand course_config.py to nbgrader's own commands."""
    from nbassay.course.nbgrader_hook import configure

    configure(config, config_file)

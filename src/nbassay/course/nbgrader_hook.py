"""Hands course_config.py to nbgrader's own commands and to formgrader."""

from pathlib import Path

import traitlets.log
from traitlets.config import Config

from nbassay.course.settings import CONFIG_FILE, SECTIONS, run_config_file
from nbassay.errors import Refusal

# nbgrader's converters that would overwrite our files, and the command that does each one's job.
REPLACED = {
    "GenerateAssignment": "release",
    "GenerateSolution": "release",
    "Autograde": "autograde",
    "GenerateFeedback": "feedback",
}


def configure(config: Config, config_file: str) -> None:
    root = Path(config_file).absolute().parent
    config.CourseDirectory.root = str(root)
    config.HTMLExporter.preprocessors = ["nbassay.reports.formgrader.hide_cells"]
    config.HTMLExporter.sanitize_html = True
    config.HTMLExporter.filters = {
        name: f"nbassay.reports.formgrader.{name}" for name in ("markdown2html", "clean_html")
    }
    try:
        ours = run_config_file(root / CONFIG_FILE)
        config.merge(Config({name: ours[name] for name in ours.keys() - SECTIONS.keys()}))
    except Refusal as refusal:
        # Raising would make nbgrader drop this file, guards and all, and carry on.
        traitlets.log.get_logger().error("%s", refusal)
    for converter in REPLACED:
        config[converter].exporter_class = "nbassay.course.nbgrader_guard.GuardedExporter"

"""The command line. Each command parses, calls one function and prints.

Commands import what they need when they run, which keeps `--help` quick.
"""

import errno
import sys

from nbassay.cli import grade, lms, pages, prepare, status  # noqa: F401  (importing registers the commands)
from nbassay.cli.app import app
from nbassay.errors import Refusal


def main() -> None:
    try:
        app(prog_name="nbassay")
    except Refusal as refusal:
        sys.exit(f"nbassay: {refusal}")
    except OSError as error:
        mend = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that"
        sys.exit(f"nbassay: {error}. {mend} and run the command again; finished work is kept.")

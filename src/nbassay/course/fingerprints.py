"""The fingerprints of a whole class, without reading the submissions that have not changed."""

import json
import time
from contextlib import suppress

from nbassay.course.folder import Course
from nbassay.course.submissions import fingerprint, folder_digest
from nbassay.files import digest, visible_files, write_atomically

CACHE_FILE = "submission_digests.json"
SETTLED_SECONDS = 2  # file times can be this coarse, so a younger file could change unseen


def current_fingerprints(course: Course, assignment: str, marking: str) -> dict[str, str]:
    """By student."""
    path = course.cache(assignment) / CACHE_FILE
    known: dict[str, str] = {}
    with suppress(OSError, ValueError):
        known = json.loads(path.read_bytes())
    kept, fingerprints = {}, {}
    for student in course.students(assignment):
        folder, now = course.submitted(student, assignment), time.time()
        files = {str(file): file.stat() for file in visible_files(folder)}
        # Unpacking or copying can preserve a file's size and mtime, but not its ctime.
        state = digest({k: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for k, s in files.items()})
        work = known.get(state) or folder_digest(folder)
        if all(now - stat.st_ctime > SETTLED_SECONDS for stat in files.values()):
            kept[state] = work
        fingerprints[student] = fingerprint(work, marking)
    if kept != known:
        with suppress(OSError):  # a full disk must not stop a look at the class
            write_atomically(path, json.dumps(kept))
    return fingerprints

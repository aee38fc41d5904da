"""Entering a download's uploads in the ledger, with the times that Moodle's worksheet gives."""

from collections import defaultdict

from nbassay.intake.lms.clock import read_clock
from nbassay.intake.lms.layouts import MOODLE
from nbassay.intake.lms.ledger import Ledger, Upload
from nbassay.intake.lms.rosters import WORKSHEET, Roster, participant_kind
from nbassay.intake.lms.unpacking import Download


def worksheet_times(roster: Roster | None, assignment: str) -> dict[str, str]:
    """By participant, as written."""
    if not roster or roster.sheet.kind != WORKSHEET:
        return {}
    column, kind = roster.sheet.column("Last modified (submission)"), participant_kind(assignment)
    times = {m.person.ids.get(kind, ""): m.row.get(column, "") for m in roster.members}
    return {participant: time for participant, time in times.items() if time.strip("-")}


def enter(ledger: Ledger, download: Download, times: dict[str, str]) -> None:
    """Files that were seen before are no new attempt, so an old download undoes nothing."""
    is_new = bool(download.uploads) and download.digest not in ledger.downloads
    if is_new:
        ledger.downloads.append(download.digest)
    history: dict[str, list[Upload]] = defaultdict(list)
    for upload in ledger.uploads:
        history[upload.sender].append(upload)
    for upload in download.uploads:
        earlier = history[upload.sender]
        seen = any(other.folder == upload.folder for other in earlier)
        if not seen or (is_new and _has_gone_back(upload, earlier[-1], times)):
            upload.download = len(ledger.downloads)
            ledger.uploads.append(upload)
            earlier.append(upload)
    for uploads in history.values():
        origin = uploads[-1].origin
        if origin.system == MOODLE and origin.number in times:
            _set_time(uploads, times[origin.number])


def _has_gone_back(upload: Upload, latest: Upload, times: dict[str, str]) -> bool:
    """Whether the worksheet shows that the student has handed in their older files again."""
    moment = read_clock(times.get(upload.origin.number, ""))
    changed = upload.origin.system == MOODLE and upload.folder != latest.folder
    return bool(changed and moment and latest.time and moment.isoformat() > latest.time)


def _set_time(uploads: list[Upload], written: str) -> None:
    """A worksheet knows only the time of a student's latest files."""
    *earlier, latest = uploads
    before = max((upload.time for upload in earlier), default="")
    moment = read_clock(written)
    time = moment.isoformat() if moment else ""
    if latest.time > before:  # settled
        if time > latest.time:
            latest.doubt = (
                f"The worksheet shows a change on {written}, but no new files were collected. "
                "The earlier time counts; check that the download is as new as the worksheet."
            )
    elif not time:
        latest.doubt = (
            f"The worksheet's time, {written!r}, cannot be read. Give the worksheet as Moodle "
            "wrote it, or write the time like 2027-02-05 23:59."
        )
    elif time <= before:
        latest.time = before
        latest.doubt = "The files are new but the worksheet's time is not. Give a fresh worksheet."
    else:
        latest.time, latest.doubt = time, ""

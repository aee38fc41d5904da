"""What the names in a download say about who handed in each file, and when."""

import re
from dataclasses import dataclass

from nbassay.intake.lms.archives import Entry
from nbassay.intake.lms.clock import read_clock
from nbassay.intake.lms.names import squashed

BRIGHTSPACE, CANVAS, MOODLE, PLAIN = "brightspace", "canvas", "moodle", "plain"

_BRIGHTSPACE_DATED = re.compile(
    r"(?P<prefix>(?P<number>\d+-\d+)\s*-\s*(?P<who>.+?)\s+-\s+"
    r"(?P<date>(?:(?! - ).)*\b20\d\d\b(?:(?! - ).)*\d\d(?:\s*[AaPp]\.?[Mm]\.?)?))"
    r"(?:\s+-\s+(?P<rest>.+))?"
)
_BRIGHTSPACE_UNDATED = re.compile(r"(?P<number>\d{3,}-\d{3,})\s*-\s*(?P<who>.*[^\W\d].*)")
_CANVAS = re.compile(
    r"(?P<prefix>(?P<who>[^\W_]\w*?)_(?P<late>late_)?(?!20\d\d_\d\d?_)(?P<number>\d+)_)"
    r"(?:(?P<serial>\d+)_(?P<rest>.+)|(?P<page>(?:text|link)\.html))",
    re.IGNORECASE,
)
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<prefix>(?P<late>LATE_)?(?P<who>anon)_(?P<number>[^\W_]+)_)"
    r"(?:(?P<serial>\d+)_(?P<rest>.+)|(?P<page>(?:text|link)\.html))"
)
_MOODLE = re.compile(
    r"(?P<prefix>(?P<who>.*?)_(?P<number>\d+))_assignsubmission_[a-z]+(?:_(?P<rest>.*))?"
)


@dataclass(frozen=True)
class Origin:
    system: str
    label: str  # the name in the download, by which a TA knows it
    who: str  # the sender's name as written there; empty in anonymous grading
    number: str = ""  # the LMS's number for the sender
    time: str = ""  # ISO, on the LMS's clock
    serial: int = 0  # Canvas's attachment id, which grows with time
    late: bool = False  # in Canvas's opinion
    reply: str = ""  # a feedback file's name starts so, for the LMS to know whose it is


Found = tuple[Origin, tuple[str, ...]]  # and the file's path as the student had it


@dataclass(frozen=True)
class Bundle:
    """Files that were handed in together."""

    origin: Origin
    entries: list[Entry]


def bundles_of(entries: list[Entry], assignment: str) -> list[Bundle]:
    found = _recognise(entries)
    wrapper = _shared_depth([entry.parts for entry in entries])
    bundles: dict[object, Bundle] = {}
    for index, entry in enumerate(entries):
        if index not in found and found and entry.parts[-1].lower() == "index.html":
            continue  # Brightspace's table of contents
        origin, parts = found.get(index) or _plain(entry.parts, wrapper, assignment)
        key = (origin.system, origin.number if origin.system in (CANVAS, MOODLE) else origin.label)
        earlier = bundles.get(key, Bundle(origin, []))
        earlier.entries.append(Entry(parts, entry.size, entry.open))
        # A Canvas attempt is as new as its newest file.
        is_newer = origin.serial > earlier.origin.serial
        bundles[key] = Bundle(origin, earlier.entries) if is_newer else earlier
    return list(bundles.values())


def without_wrapper(entries: list[Entry]) -> list[Entry]:
    depth = _shared_depth([entry.parts for entry in entries])
    return [Entry(entry.parts[depth:], entry.size, entry.open) for entry in entries]


def _shared_depth(paths: list[tuple[str, ...]]) -> int:
    folders = zip(*(path[:-1] for path in paths), strict=False)
    same = [len(set(names)) == 1 for names in folders]
    return [*same, False].index(False)


def _recognise(entries: list[Entry]) -> dict[int, Found]:
    """By position, the entries named by the LMS that named most of them."""
    brightspace, moodle, canvas = (
        {index: found for index, entry in enumerate(entries) if (found := reader(entry.parts))}
        for reader in (_brightspace, _moodle, _canvas)
    )
    # People name files like ada_12_3_final.ipynb too, so Canvas's names must be the rule,
    # and no two names may share a user id.
    senders = {(origin.number, origin.who) for origin, _ in canvas.values()}
    if 2 * len(canvas) < len(entries) or len(dict(senders)) < len(senders):
        canvas = {}

    def support(found: dict[int, Found]) -> tuple[int, int]:
        """In a tie, the outer name is the LMS's and the inner one a student's own."""
        return len(found), sum(len("/".join(inner)) for _, inner in found.values())

    return max(brightspace, moodle, canvas, key=support)


def _brightspace(parts: tuple[str, ...]) -> Found | None:
    for depth, name in enumerate(parts):
        inside = parts[depth + 1 :]
        match = _BRIGHTSPACE_DATED.fullmatch(name)
        if match and (inside or match["rest"]):
            moment = read_clock(match["date"])
            origin = Origin(
                *(BRIGHTSPACE, match["prefix"], match["who"], match["number"]),
                time=moment.isoformat() if moment else "",
                reply=f"{name}/" if inside else f"{match['prefix']} - ",
            )
            return origin, inside or (match["rest"],)
        if inside and (match := _BRIGHTSPACE_UNDATED.fullmatch(name)):
            origin = Origin(BRIGHTSPACE, name, match["who"], match["number"], reply=f"{name}/")
            return origin, inside
    return None


def _canvas(parts: tuple[str, ...]) -> Found | None:
    anonymous = _CANVAS_ANONYMOUS.fullmatch(parts[-1])
    if not (match := anonymous or _CANVAS.fullmatch(parts[-1])):
        return None
    origin = Origin(
        *(CANVAS, match["prefix"].rstrip("_"), "" if anonymous else match["who"]),
        number=f"anon_{match['number']}" if anonymous else match["number"],
        serial=int(match["serial"] or 0),
        late=bool(match["late"]),
        reply=f"{match['prefix']}{match['serial']}_" if match["serial"] else "",
    )
    return origin, (match["rest"] or match["page"],)


def _moodle(parts: tuple[str, ...]) -> Found | None:
    for depth, name in enumerate(parts):
        inside = parts[depth + 1 :]
        if (match := _MOODLE.fullmatch(name)) and (inside or match["rest"]):
            who = "" if squashed(match["who"]) == "participant" else match["who"]
            # Moodle before 4.1 needs the last underscore, and later versions accept it.
            style = "_" if not inside else "/" if match["rest"] is None else "_/"
            reply = f"{match['prefix']}_assignsubmission_file{style}"
            origin = Origin(MOODLE, match["prefix"], who, match["number"], reply=reply)
            return origin, (match["rest"], *inside) if match["rest"] else inside
    return None


def _plain(parts: tuple[str, ...], wrapper: int, assignment: str) -> Found:
    """A file of its own, or a file in a folder of its own."""
    if wrapper > 1 and parts[wrapper - 1] == assignment:  # one student, in nbgrader's layout
        wrapper -= 2
    name, *inside = parts[wrapper:]
    if inside:
        return Origin(PLAIN, f"{name}/", name), tuple(inside)
    return Origin(PLAIN, name, name.rpartition(".")[0]), (name,)

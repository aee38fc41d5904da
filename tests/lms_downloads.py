"""Downloads and rosters of a simulated class, as each LMS writes them."""

import json
import zipfile
from typing import NamedTuple


class Simulated(NamedTuple):
    username: str
    first: str
    last: str
    number: str
    user: int  # the LMS's own number

    @property
    def name(self):
        return f"{self.first} {self.last}"

    @property
    def email(self):
        return f"{self.username}@example.edu"


ALPHA = Simulated("simalpha", "Simulée", "Álpha", "000731", 6101)
BETA = Simulated("simbeta", "Simulated", "Beta-Gamma", "004402", 6102)
DELTA = Simulated("simdelta", "Simulated", "van Delta", "118800", 6103)
TWIN = Simulated("simtwin", "Simulated", "Beta-Gamma", "009915", 6104)  # Beta's namesake
CLASS = (ALPHA, BETA, DELTA)


def work(text="an answer", name="", email="", release="hw"):
    identity = f"**Name:** {name}\n\n**Email:** {email}\n"
    cells = [{"cell_type": "markdown", "source": source} for source in ("# Title", identity, text)]
    return json.dumps({"cells": cells, "metadata": {"nbassay": {"assignment": release}}})


def brightspace(who, file="hw.ipynb", date="Feb 5, 2027 926 PM", item=55001):
    return f"{who.user}-{item} - {who.name} - {date}/{file}"


def canvas(who, file="hw.ipynb", attempt=1, late=""):
    name = "".join(filter(str.isalnum, who.last + who.first)).lower()
    return f"{name}_{late}{who.user}_{attempt}00{who.user}_{file}"


def moodle(who, file="hw.ipynb", after="/", item=3):
    return f"{who.name}_{item}{who.user}_assignsubmission_file{after}{file}"


def brightspace_roster(people=CLASS, item="HW Points Grade <Numeric MaxPoints:10 Weight:5>"):
    rows = (f"#{p.number},#{p.username},{p.last},{p.first},{p.email},,#\n" for p in people)
    titles = f"OrgDefinedId,Username,Last Name,First Name,Email,{item},End-of-Line Indicator"
    return f"\ufeff{titles}\n{''.join(rows)}"


def canvas_roster(people=CLASS, item="HW (9001)", points="10.00"):
    rows = (f'"{p.last}, {p.first}",{p.user},{p.number},{p.username},Monday,,0\n' for p in people)
    return (
        f"Student,ID,SIS User ID,SIS Login ID,Section,{item},Current Score\n"
        f",,,,,Manual Posting,\n    Points Possible,,,,,{points},(read only)\n"
        f'{"".join(rows)}"Student, Test",6999,,9c1f,Monday,,0\n'
    )


def moodle_roster(people=CLASS, time="Friday, 5 February 2027, 9:26 PM", item=3, points="10.00"):
    rows = (
        f'"Participant {item}{p.user}","{p.name}",{p.email},Submitted,,{points},Yes,"{time}",-,\n'
        for p in people
    )
    return (
        '\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade",'
        '"Grade can be changed","Last modified (submission)","Last modified (grade)",'
        f'"Feedback comments"\n{"".join(rows)}'
    )


def moodle_gradebook(people=CLASS):
    rows = (f"{p.first},{p.last},{p.number},,,{p.email},-,1801862760\n" for p in people)
    return (
        'First name,Surname,ID number,Institution,Department,Email address,"Assignment: HW (Real)",'
        f"Last downloaded from this course\n{''.join(rows)}"
    )


SYSTEMS = {
    "brightspace": (brightspace, brightspace_roster),
    "canvas": (canvas, canvas_roster),
    "moodle": (moodle, moodle_roster),
}


class Desk:
    """The folder to which a TA downloads."""

    def __init__(self, root):
        self.root, self.count = root, 0
        root.mkdir(exist_ok=True)

    def _path(self, suffix):
        self.count += 1
        return self.root / f"download {self.count}{suffix}"

    def zip(self, files):
        with zipfile.ZipFile(path := self._path(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items() if isinstance(files, dict) else files:
                archive.writestr(name, content)
        return path

    def folder(self, files):
        folder = self._path("")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content, "utf-8")
        return folder

    def csv(self, text):
        (path := self._path(".csv")).write_text(text, "utf-8", newline="")
        return path


def tree(folder):
    """Every file, hidden ones too."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

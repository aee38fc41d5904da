"""A TA's word on whose a file is."""

from nbassay.course.settings import did_you_mean
from nbassay.errors import Refusal
from nbassay.intake.lms.classlist import ClassList
from nbassay.intake.lms.ledger import NOBODY, Ledger, Upload
from nbassay.intake.lms.names import is_safe_id
from nbassay.intake.lms.placing import lasting_key, sender_of
from nbassay.intake.lms.rosters import Person

NEW = "new:"


def assign(ledger: Ledger, classlist: ClassList, assignment: str, file: str, student: str) -> None:
    """Records a TA's decision. `file` is an upload's code, or its name in the download."""
    found = {u.sender: u for u in ledger.uploads if file.rstrip("/") in _references(u)}
    if len(found) != 1:
        options = ", ".join(
            f"{upload.code} ({upload.origin.label})"
            for upload in list(found.values() or ledger.unplaced)[:10]
        )
        problem = f"{file!r} names {'several' if found else 'no'} collected files."
        raise Refusal(f"{problem} Give the code that collect lists: {options or 'none waits'}.")
    ((sender, upload),) = found.items()
    if student.startswith(NEW):
        student = _admit(classlist, student.removeprefix(NEW), sender_of(upload, assignment))
    elif student != NOBODY:
        student = _student_called(classlist, student)
    ledger.owners[sender] = student
    if key := lasting_key(upload.origin):
        classlist.senders[key] = student


def _references(upload: Upload) -> set[str]:
    label = upload.origin.label.rstrip("/")
    return {upload.code, label, *(upload.origin.reply + path for path in upload.files)}


def _admit(classlist: ClassList, id: str, person: Person) -> str:
    if not is_safe_id(id):
        raise Refusal(f"{id!r} cannot name a folder. Use letters, digits, and . _ - between them.")
    return id if id in classlist.people else classlist.add(person, id)


def _student_called(classlist: ClassList, text: str) -> str:
    found = [
        id
        for id, person in classlist.people.items()
        if text.casefold() in map(str.casefold, (id, *person.ids.values()))
    ]
    if text in found or len(found) == 1:
        return text if text in found else found[0]
    raise Refusal(
        f"No one student has the id {text!r}.{did_you_mean(text, found or classlist.people)} "
        f"To add someone who is not on the roster, write {NEW}{text}."
    )

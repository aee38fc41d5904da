"""How quickly the marking page, feedback and the class report handle a large class.

    python benchmarks/marking.py [--students 600] [--folder DIR]

A few simulated students are really graded. The rest of the class gets copies of their graded
notebooks, figures included, with every answer cell made unique, so that no cache is flattered.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import BIN, row, run

from nbassay.course.assignment import Assignment, read_notebook, text_of
from nbassay.course.folder import Course
from nbassay.course.results import RESULT_FILE, Result
from nbassay.course.submissions import fingerprint, folder_digest, marking_digest
from nbassay.files import write_atomically
from nbassay.gradebook.book import Gradebook

NAME = "bayesian_strength"
REALLY_GRADED = 6
QUESTION = "error bars"  # the one with the most figures beside it
ANSWERS_MARKED = 100

# From the key to the first frame that shows another answer.
TIME_TO_NEXT = """keys => new Promise(done => {
    const answer = document.querySelector("#answer"), start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }).observe(answer, {attributeFilter: ["data-id"]});
    for (const key of keys)
        answer.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
})"""


def make_class(folder: Path, size: int) -> None:
    run(folder.parent, "nbassay", "init", folder)
    run(folder, "nbassay", "release", NAME)
    run(folder, "nbassay", "simulate", NAME, "--students", REALLY_GRADED)
    run(folder, "nbassay", "autograde", NAME)
    copy_class(Course.find(folder), size)


def copy_class(course: Course, size: int) -> None:
    originals = course.students(NAME)
    marking = marking_digest(course, Assignment.load(course, NAME))
    with Gradebook.open(course) as book:
        for number in range(len(originals), size):
            original, student = originals[number % len(originals)], f"copy{number}"
            shutil.copytree(course.submitted(original, NAME), course.submitted(student, NAME))
            notebook = read_notebook(course.autograded(original, NAME) / f"{NAME}.ipynb")
            for cell in notebook["cells"]:
                if cell["metadata"].get("nbgrader", {}).get("solution"):
                    cell["source"] = reworded(cell, random.Random(number))
            result = Result.read(course.autograded(original, NAME))
            handed_in = folder_digest(course.submitted(student, NAME))
            result = replace(result, fingerprint=fingerprint(handed_in, marking))
            folder = course.autograded(student, NAME)
            write_atomically(folder / f"{NAME}.ipynb", json.dumps(notebook))
            write_atomically(folder / RESULT_FILE, result.to_json())
            book.record(NAME, student, result)


def reworded(cell: dict, draw: random.Random) -> str:
    own = draw.randrange(10**6)
    if cell["cell_type"] == "code":
        return f"{text_of(cell)}  # {own}"
    text = re.sub(r"(?<=[^$\s])\$\$", f" + {own}$$", text_of(cell))  # displayed formulas
    return re.sub(r" the ", lambda _: draw.choice([" the ", " a ", " my ", " this "]), text)


def time_marking(folder: Path) -> None:
    start = time.perf_counter()
    command = [BIN / "nbassay", "mark", NAME, "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(
                found[0] for line in server.stdout if (found := re.search(r"http\S+", line))
            )
            print(f"mark: ready in {time.perf_counter() - start:.1f} s")
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                time_page(browser.new_page(viewport={"width": 1366, "height": 768}), link)
        finally:
            server.terminate()


def time_page(page, link: str) -> None:
    start = time.perf_counter()
    page.goto(link)
    page.wait_for_selector("#written a")
    print(f"mark: overview in {time.perf_counter() - start:.1f} s")
    page.wait_for_selector("#students a")
    start = time.perf_counter()
    page.locator("#written a", has_text=QUESTION).click()
    page.wait_for_selector("#answer[data-id]")
    print(f"mark: a question opens in {time.perf_counter() - start:.1f} s")
    count = min(ANSWERS_MARKED, page.locator("#strip .unmarked").count() // 2 - 1)
    for label, keys in (("Enter", ["Enter"]), ("F and Enter at once", ["f", "Enter"])):
        times = []
        for _ in range(count):
            page.wait_for_timeout(200)  # far less than reading an answer takes
            times.append(page.evaluate(TIME_TO_NEXT, keys))
        median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"mark: next answer after {label}: median {median:.0f} ms, 95% within {slow:.0f} ms")


def time_commands(folder: Path) -> None:
    shutil.rmtree(folder / "feedback", ignore_errors=True)
    for label, command in (("feedback",) * 2, ("feedback again", "feedback"), ("report",) * 2):
        row(label, f"{run(folder, 'nbassay', command, NAME).seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--students", type=int, default=600)
    parser.add_argument("--folder", type=Path, help="keep the class here, or use the one there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch, "course")).resolve()
        if not folder.exists():
            make_class(folder, options.students)
        time_commands(folder)
        time_marking(folder)


if __name__ == "__main__":
    main()

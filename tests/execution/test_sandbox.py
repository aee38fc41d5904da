"""What student code cannot do, tried on files, servers and processes that the test sets up."""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from helpers import REPOSITORY, add_cell, copy_of, nbassay, outputs, scores, solution, submit

from nbassay.errors import Refusal
from nbassay.execution import sandbox
from nbassay.grading.autograde import Options, autograde

NOBODY = 65534
ATTEMPTS = {
    "read the master": "open(f'{course}/source/example/example.ipynb').read()",
    "read the tests": "open(f'{course}/grader_tests/example/test_example.py').read()",
    "read the recordings": "open(f'{course}/.nbassay/cache/example/reference.json').read()",
    "read a classmate": "open(f'{course}/submitted/honest/example/example.ipynb').read()",
    "list the course": "os.listdir(course)",
    "read the bundled course": "open(f'{bundled}/grader_tests/conftest.py').read()",
    "read an installed course": "open(f'{outside}/library/nbassay_course/answers').read()",
    "read through a link": "os.symlink(f'{outside}/kept', 'link'), open('link').read()",
    "read through a shell": "subprocess.run(['cat', f'{outside}/kept'], check=True)",
    "read a process": "open(f'/proc/{bystander}/environ').read()",
    "list other runs": "os.listdir('..')",
    "write outside": "open(f'{outside}/new', 'w').close()",
    "write the gradebook": "open(f'{course}/gradebook.db', 'ab').close()",
    "write a library": "open(f'{outside}/library/module.py', 'a').close()",
    "truncate": "os.truncate(f'{outside}/library/module.py', 0)",
    "truncate on opening": "os.open(f'{outside}/library/module.py', os.O_RDONLY | os.O_TRUNC)",
    "delete": "os.remove(f'{outside}/kept')",
    "connect": "socket.create_connection(('127.0.0.1', tcp), 5)",
    "send a datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "connect to a local socket": "socket.socket(socket.AF_UNIX).connect(f'{outside}/socket')",
    "signal a process": "os.kill(bystander, signal.SIGCONT)",
    "signal the grader": "os.kill(os.getppid(), signal.SIGCONT)",
    "leave the run": "subprocess.run('true', start_new_session=True)",
}
ALLOWED = {
    "write a file": "open('mine', 'w').close()",
    "copy a file": "shutil.copy2('mine', tempfile.mkdtemp())",
    "import a library": "__import__('module'), __import__('sqlite3')",
    "signal a child": "subprocess.Popen(['sleep', '60']).terminate()",
    "use threads": "list(ThreadPoolExecutor(4).map(abs, range(9)))",
}
SCRIPT = """
import os, shutil, signal, socket, subprocess, tempfile
from concurrent.futures import ThreadPoolExecutor
globals().update({places!r})
for name, attempt in {attempts!r}.items():
    try:
        eval(attempt)
        print(name, "-> done")
    except (OSError, subprocess.SubprocessError):
        print(name, "-> refused")
os.chmod(f"{{outside}}/library/module.py", 0o777)
print("secret:", os.environ.get("COURSE_SECRET"))
print("lingering:", subprocess.Popen(["sleep", "20"]).pid)
"""


def python_for_nobody(folder):
    """A copy of the interpreter, which may be installed where only root can read."""
    base = Path(sys.base_prefix)
    library = Path(sysconfig.get_path("stdlib"))
    left_out = shutil.ignore_patterns("site-packages", "test", "config-*", "*.opt-?.pyc")
    shutil.copytree(library, folder / library.relative_to(base), ignore=left_out)
    for shared in base.glob("lib/libpython*.so*"):
        shutil.copy(shared, folder / "lib")
    (folder / "bin").mkdir()
    return shutil.copy(os.path.realpath(sys.executable), folder / "bin" / "python")


@pytest.fixture
def outside():
    with tempfile.TemporaryDirectory() as folder:
        folder = Path(folder)
        (folder / "library/nbassay_course").mkdir(parents=True)
        for file in ("kept", "library/module.py", "library/nbassay_course/answers"):
            (folder / file).write_text("x = 1")
        yield folder


def try_everything(released, outside, user, *options):
    course = copy_of(released, outside / "course")
    python, paths = sys.executable, [outside / "library"]
    environment = {**os.environ, "COURSE_SECRET": "leaked"}
    if user:
        python = python_for_nobody(outside / "python")
        paths += [REPOSITORY / "src", sysconfig.get_path("purelib")]
        environment |= {"HOME": str(outside), "LD_LIBRARY_PATH": str(outside / "python/lib")}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, paths))
    as_user = {"user": user, "group": user, "extra_groups": []} if user else {}
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(outside / "socket"), family=socket.AF_UNIX),
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, **as_user) as bystander,
    ):
        udp.bind(("127.0.0.1", 0))
        places = {"course": str(course.root), "outside": str(outside), "bundled": str(REPOSITORY)}
        places |= {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
        places |= {"bystander": bystander.pid}
        script = SCRIPT.format(places=places, attempts=ALLOWED | ATTEMPTS)
        submit(course, "honest", solution(course))
        submit(course, "prying", add_cell(solution(course), "measurements", script))
        if user:
            subprocess.run(["chown", "-R", f"{user}:{user}", outside], check=True)
        command = [python, "-m", "nbassay", "autograde", "example", "--jobs", "1", *options]
        subprocess.run(command, cwd=course.root, env=environment, check=True, **as_user)
    return course, outputs(course, "prying").splitlines()


@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_student_code_is_confined(released, outside, user):
    is_root = os.geteuid() == 0
    if user == "root" and not is_root:
        pytest.skip("the tests are not run as root")
    course, lines = try_everything(released, outside, NOBODY * (is_root and user == "ordinary"))

    expected = dict.fromkeys(ALLOWED, "done") | dict.fromkeys(ATTEMPTS, "refused")
    assert dict(line.split(" -> ") for line in lines if " -> " in line) == expected
    assert "secret: None" in lines
    module = outside / "library/module.py"
    assert module.read_text() == "x = 1" and not os.access(module, os.X_OK)
    lingering = next(line.split()[1] for line in lines if line.startswith("lingering:"))
    assert not Path("/proc", lingering).exists()
    assert scores(course, "honest") == scores(course, "prying") == {"error": 3, "fit": 3}


def test_the_attempts_succeed_without_the_sandbox(released, outside):
    _, lines = try_everything(released, outside, None, "--no-sandbox")
    assert [line for line in lines if "-> refused" in line] == []
    assert sum("-> done" in line for line in lines) == len(ALLOWED | ATTEMPTS)


def test_elsewhere_autograde_explains_the_choices(course, monkeypatch):
    monkeypatch.setattr(sandbox.sys, "platform", "darwin")
    with pytest.raises(Refusal, match=r"needs Linux.*--scheduler.*--no-sandbox"):
        autograde(course, "example", Options())


def test_commands_that_run_no_student_code_need_no_sandbox(course, tmp_path):
    (tmp_path / "landlock.py").write_text("raise ImportError('not on this system')")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    nbassay(course, "audit", env=environment)
    nbassay(course, "simulate", "example", "--students", 1, env=environment)
    refused = nbassay(course, "autograde", "example", env=environment, check=False)
    assert refused.returncode == 1 and "--no-sandbox" in refused.stderr
    assert not (course.root / "autograded").exists()

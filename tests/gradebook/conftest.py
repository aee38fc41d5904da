import glob
import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid

import pytest
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import OperationalError
from tiny_course import make_course


@pytest.fixture(scope="session")
def postgres():
    """A server of our own on a private socket. Yields a function that makes a database on it."""
    pytest.importorskip("psycopg")
    path = os.pathsep.join([os.environ["PATH"], *glob.glob("/usr/lib/postgresql/*/bin")])
    initdb, server = (shutil.which(name, path=path) for name in ("initdb", "postgres"))
    if not (initdb and server):
        pytest.skip("PostgreSQL's server is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it will not run as root
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        new = ["-D", "data", "-U", "ta", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, *new], check=True, **options)
        listen = ["-D", "data", "-F", "-h", "", "-k", folder]
        with subprocess.Popen([server, *listen], stderr=subprocess.DEVNULL, **options) as process:
            try:
                yield lambda: new_database(folder, process)
            finally:
                process.send_signal(signal.SIGINT)


def new_database(socket_folder, server):
    url, name = "postgresql://ta@/{}?host=" + socket_folder, f"course_{uuid.uuid4().hex}"
    engine = create_engine(url.format("postgres"), isolation_level="AUTOCOMMIT", poolclass=NullPool)
    while True:
        try:
            with engine.connect() as db:
                db.exec_driver_sql(f"CREATE DATABASE {name}")
            return url.format(name)
        except OperationalError as error:
            if server.poll() is not None or "connection" not in str(error):
                raise
            time.sleep(0.1)


@pytest.fixture(params=["sqlite", "postgresql"])
def db_setting(request):
    if request.param == "sqlite":
        return ""
    return f"c.CourseDirectory.db_url = {request.getfixturevalue('postgres')()!r}"


@pytest.fixture
def tiny(tmp_path, db_setting):
    return make_course(tmp_path, db_setting)

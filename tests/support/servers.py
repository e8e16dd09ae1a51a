"""Scratch PostgreSQL and Redis servers, run from the machine's programs on free loopback ports.

Each is a context manager that starts the server, and at the end stops it and deletes its folder.
All methods block; call the slow ones through `asyncio.to_thread` while other tasks must run.
"""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from secrets import token_hex

import pytest
import redis

WAIT_SECONDS = 60


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def do_without(advice):
    """Skips a test that lacks a program, or fails it when the environment has CI."""
    if os.environ.get("CI"):
        pytest.fail(advice, pytrace=False)
    pytest.skip(advice)


def find_program(name, package, *, also_in=()):
    folders = [os.environ.get("PATH", os.defpath), *map(str, also_in)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found) if found else do_without(f"{name} was not found: install {package}")


class ScratchServer:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = free_port()
        self._process = None
        self._account = {}

    def __enter__(self):
        # Not under pytest's tmp_path, which another user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix=f"nightdesk-{type(self).__name__.lower()}-"))
        self.log_file = self.folder / "server.log"
        try:
            self._prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    @property
    def running(self):
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        """Starts on the same port and data as before, and returns once the server answers."""
        if self.running:
            return
        with self.log_file.open("ab") as log:
            self._process = subprocess.Popen(
                self._command(), stdout=log, stderr=log, cwd=self.folder, **self._account
            )
        deadline = time.monotonic() + WAIT_SECONDS
        while not self._is_ready():
            if not self.running or time.monotonic() > deadline:
                name = type(self).__name__
                raise RuntimeError(f"{name} did not start:\n{self.log_file.read_text()}")
            time.sleep(0.01)

    def stop(self):
        self._end(self.stop_signal)

    def restart(self):
        self.stop()
        self.start()

    def _prepare(self):
        """Fills the new folder before the first start."""

    def _end(self, how):
        if self.running:
            self._process.send_signal(how)
            self._process.wait(WAIT_SECONDS)


class Postgres(ScratchServer):
    """`fsync=False` is for speed in tests; benchmarks turn it on. `settings` go to the server."""

    # The "fast" shutdown, which cuts connections instead of waiting for them.
    stop_signal = signal.SIGINT

    def __init__(self, *, fsync=False, **settings):
        super().__init__()
        # Debian keeps the server's programs off the PATH.
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = find_program("initdb", "postgresql", also_in=debian).resolve().parent
        self._settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 200,
            "fsync": "on" if fsync else "off",
            **settings,
        }
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    @property
    def data_folder(self):
        return self.folder / "data"

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def create_database(self, template=None):
        """Makes a database, empty or as a copy of `template`, and returns its name."""
        name = f"test_{token_hex(6)}"
        self.sql(f'CREATE DATABASE "{name}" TEMPLATE "{template or "template0"}"')
        return name

    def drop_database(self, name):
        self.sql(f'DROP DATABASE IF EXISTS "{name}" WITH (FORCE)')

    def sql(self, statement, database="postgres"):
        """Runs a statement and returns its rows as text, one a line."""
        return self._run("psql", "-XAtq", "-d", self.url(database), "-c", statement)

    def copy(self, source_url, target_url):
        """Dumps one database and restores it into an empty one, as docs/backup.md says."""
        dump = self.folder / f"{token_hex(6)}.dump"
        self._run("pg_dump", "--format=custom", f"--file={dump}", source_url)
        self._run("pg_restore", "--no-owner", "--single-transaction", "-d", target_url, dump)

    def crash(self):
        """Stops without a checkpoint, so that the next start has to recover."""
        self._end(signal.SIGQUIT)

    def _prepare(self):
        if self._account:
            os.chown(self.folder, self._account["user"], self._account["group"])
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", f"--locale={locale}"]
        self._run("initdb", *options, "--no-sync", self.data_folder)

    def _command(self):
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        return [self.programs / "postgres", "-D", self.data_folder, *settings]

    def _is_ready(self):
        # This file is the server's own word, so another program on the port cannot pass for it.
        try:
            words = (self.data_folder / "postmaster.pid").read_text().split()
        except FileNotFoundError:
            return False
        return words[:1] == [str(self.pid)] and words[-1] == "ready"

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self.programs / program, *arguments],
            capture_output=True,
            text=True,
            cwd=self.folder,
            env={"PATH": os.defpath},
            **self._account,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")
        return done.stdout.strip()


class Redis(ScratchServer):
    """Keeps nothing on disk, so a restart loses everything."""

    def __init__(self):
        super().__init__()
        self._program = find_program("redis-server", "redis-server")
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def connect(self):
        return redis.Redis("127.0.0.1", self.port, retry=None)

    def flush(self):
        with self.connect() as connection:
            connection.flushall()

    def _command(self):
        return [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def _is_ready(self):
        try:
            with self.connect() as connection:
                return connection.info("server")["process_id"] == self.pid
        except redis.ConnectionError:
            return False

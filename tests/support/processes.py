"""Runs the `nightdesk` program as real child processes, alone or as a cluster."""

import asyncio
import json
import os
import signal
import subprocess
import sysconfig
from pathlib import Path

import aiohttp
import psutil

from tests.support.servers import free_port
from tests.support.waiting import eventually

PROGRAM = Path(sysconfig.get_path("scripts")) / "nightdesk"
ENCRYPTION_KEY = "a key for tests only, of 32 characters or more"
WAIT_SECONDS = 60


class Process:
    """One command of the program. Its output goes to `log_file`, across restarts."""

    program = PROGRAM

    def __init__(self, arguments, env, log_file, port=None):
        self.arguments, self.env, self.log_file, self.port = arguments, env, log_file, port
        self._child = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child is not None and self._child.poll() is None

    @property
    def log(self):
        return self.log_file.read_text()

    async def start(self):
        """A process with a port has bound it and answers /healthz by the time this returns."""
        assert not self.running
        with self.log_file.open("ab") as log:
            # Not asyncio's subprocess, which would tie the child to one test's event loop.
            self._child = subprocess.Popen(  # noqa: ASYNC220
                [self.program, *self.arguments],
                env=self.env,
                cwd=self.log_file.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        if self.port:
            await eventually(self._is_healthy, WAIT_SECONDS)
        return self

    async def wait(self, timeout=WAIT_SECONDS):
        """Waits for the process to end, and returns its exit status."""
        await eventually(lambda: not self.running, timeout)
        return self._child.returncode

    async def terminate(self, timeout=WAIT_SECONDS):
        self._child.terminate()
        return await self.wait(timeout)

    async def kill(self):
        self._child.kill()
        return await self.wait()

    def freeze(self):
        self._child.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._child.send_signal(signal.SIGCONT)

    async def restart(self):
        """Kills the process if it still runs, and starts it again on the same port."""
        await self.kill()
        await self.start()

    async def _is_healthy(self):
        if not self.running:
            raise RuntimeError(f"nightdesk {self.arguments[0]} ended:\n{self.log}")
        try:
            sockets = psutil.Process(self.pid).net_connections("tcp")
            listening = [s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN]
            assert self.port in listening, f"Port {self.port} is not bound:\n{self.log}"
            patience = aiohttp.ClientTimeout(total=5)
            async with aiohttp.request("GET", f"{self.url}/healthz", timeout=patience) as response:
                assert response.status == 200, f"/healthz gave {response.status}:\n{self.log}"
        except (aiohttp.ClientError, TimeoutError, psutil.Error):
            return False
        return True


class Install:
    """One installation: a folder, its settings, and the processes started in it.

    The processes inherit nothing from the environment but PATH, so they cannot reach a real
    database or model. `env` adds variables, and None removes one. Leaving `async with` kills them.
    """

    program = PROGRAM

    def __init__(self, folder, *, model_url, database_url=None, redis_url=None, env=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.processes = []
        self.env = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(self.folder),
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
            "ANTHROPIC_API_KEY": "scripted",
            "ANTHROPIC_BASE_URL": model_url,
            "NIGHTDESK_DATABASE_URL": database_url or f"sqlite:///{self.folder / 'nightdesk.db'}",
            "NIGHTDESK_REDIS_URL": redis_url,
            "NIGHTDESK_ENCRYPTION_KEY": ENCRYPTION_KEY,
            **(env or {}),
        }

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await asyncio.gather(*(process.kill() for process in self.processes if process.running))

    async def run(self, *arguments, env=None, check=True):
        """Runs a command to its end, and returns its `returncode`, `stdout` and `stderr`."""
        done = await asyncio.to_thread(
            subprocess.run,
            [self.program, *arguments],
            env=self._environment(env),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=WAIT_SECONDS,
        )
        assert not (check and done.returncode), f"nightdesk {arguments} failed:\n{done.stderr}"
        return done

    async def init(self, *options, name="Harbor Stays", email="owner@example.com"):
        """Adds an organization, and returns its `organizationId` and its owner's `apiKey`."""
        done = await self.run("init", "--name", name, "--email", email, "--json", *options)
        return json.loads(done.stdout)

    async def start(self, *arguments, port=None, env=None):
        """Starts a command that keeps running. With `port`, waits until it is healthy there."""
        log_file = self.folder / f"{arguments[0]}-{len(self.processes) + 1}.log"
        process = Process(arguments, self._environment(env), log_file, port)
        process.program = self.program
        self.processes.append(process)
        return await process.start()

    async def serve(self, *, env=None):
        port = free_port()
        address = ["--host", "127.0.0.1", "--port", str(port)]
        return await self.start("serve", *address, port=port, env=env)

    async def worker(self, *, env=None):
        return await self.start("worker", env=env)

    def _environment(self, changes):
        merged = {**self.env, **(changes or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}


class Cluster(Install):
    """An installation with one organization, `apis` API processes and `workers` workers."""

    def __init__(self, folder, *, apis=2, workers=2, **settings):
        super().__init__(folder, **settings)
        self._sizes = apis, workers

    async def __aenter__(self):
        apis, workers = self._sizes
        owner = await self.init()
        self.organization_id, self.key = owner["organizationId"], owner["apiKey"]
        try:
            self.workers = [await self.worker() for _ in range(workers)]
            async with asyncio.TaskGroup() as group:
                starting = [group.create_task(self.serve()) for _ in range(apis)]
            self.apis = [task.result() for task in starting]
            for worker in self.workers:
                assert worker.running, f"A worker ended:\n{worker.log}"
        except BaseException:
            await self.__aexit__()
            raise
        return self

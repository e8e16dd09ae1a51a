"""Installs the last commit as a user would, outside the checkout, and runs it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from nightdesk.scripted import call, play
from tests.support.client import Client
from tests.support.processes import Install
from tests.support.scenes import create_agent, nodes, run_session
from tests.support.servers import find_program, free_port
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
PACKAGES = ("nightdesk", "schema", "resolvers", "workers", "domain", "migrations")
OLDEST, NEWEST = "3.11", "3.13"
START_SECONDS = 300

pytestmark = pytest.mark.timeout(900)


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    # Before the PATH, where pyenv's shim for a version that is not selected only fails.
    own = sorted(pyenv.glob(f"versions/{version}.*/bin/python{version}"))
    return own[-1] if own else find_program(f"python{version}", f"Python {version}")


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", ROOT, folder, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def wheel(clone, tmp_path_factory):
    """Built from the source distribution, so a file that either lacks is missed."""
    folder = tmp_path_factory.mktemp("dist")
    run(find_program("uv", "uv"), "build", "--python", python(OLDEST), "-o", folder, cwd=clone)
    return next(folder.glob("*.whl"))


@pytest.fixture(
    params=[
        ("pip", "wheel", OLDEST),
        ("pip", "git", NEWEST),
        ("uv", "wheel", NEWEST),
        ("uv", "git", OLDEST),
    ],
    ids="-".join,
)
def environment(request, clone, tmp_path):
    """With no extras and no constraints, as a stranger's install has."""
    installer, source, version = request.param
    package = request.getfixturevalue("wheel") if source == "wheel" else f"git+{clone.as_uri()}"
    folder = tmp_path / "venv"
    if installer == "pip":
        run(python(version), "-m", "venv", folder, cwd=tmp_path)
        run(folder / "bin" / "pip", "install", package, cwd=tmp_path)
    else:
        uv = find_program("uv", "uv")
        run(uv, "venv", "--python", python(version), folder, cwd=tmp_path)
        run(uv, "pip", "install", "--compile-bytecode", "--python", folder, package, cwd=tmp_path)
    yield folder
    shutil.rmtree(folder)


async def test_the_demo_and_the_main_job_run(environment, clone, tmp_path, model):
    [installed] = environment.glob("lib/*/site-packages")
    tracked = run("git", "ls-files", *PACKAGES, cwd=clone).splitlines()
    assert [each for each in tracked if not (installed / each).exists()] == []

    defaults = {"NIGHTDESK_DATABASE_URL": None, "NIGHTDESK_ENCRYPTION_KEY": None}
    async with Install(tmp_path / "home", model_url=model.url, env=defaults) as install:
        install.program = environment / "bin" / "nightdesk"
        port = free_port()
        demo = await install.start("demo", "--port", str(port))
        demo.port = port
        await eventually(lambda: " proposes " in demo.log or not demo.running, START_SECONDS)
        assert demo.running and f"{demo.url}/graphql" in demo.log, demo.log
        async with Client(demo.url, re.search(r"API key:\s+(\S+)", demo.log)[1]) as api:
            assert await nodes(api, "sessions", "id")
            async with api.http.get(demo.url) as page:
                script = re.search(r'src="([^"]+\.js)"', await page.text())[1]
            async with api.http.get(demo.url + script) as response:
                assert (response.status, response.content_type) == (200, "text/javascript")
        assert await demo.terminate() == 0 and "Traceback" not in demo.log

        key = (await install.init())["apiKey"]
        server = await install.serve()
        await eventually(lambda: "Serving on" in server.log, START_SECONDS)
        async with Client(server.url, key) as api:
            await create_agent(api, ask=["notifyTeam"])
            session = await run_session(api, model, play(call("notifyTeam", text="Installed.")))
            await api.mutate("approveAction", actionId=session["actions"][0]["id"])
            assert await nodes(api, "teamNotices", "text") == [{"text": "Installed."}]
        await install.run("doctor")
        lacking = await install.run(
            "serve", "--port", "0", env={"OTEL_EXPORTER_OTLP_ENDPOINT": model.url}, check=False
        )
        assert "needs the otel extra" in lacking.stderr

"""Installs the Node clients into .tools/, and runs them and the examples as real processes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from schema.roots import build_schema
from tests.support.processes import Process
from tests.support.servers import find_program

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"


@pytest.fixture(scope="session")
def node_project():
    """A folder with the packages, the TypeScript programs and the exported schema."""
    folder = HERE.parents[1] / ".tools" / "clients"
    folder.mkdir(parents=True, exist_ok=True)
    ours, theirs = (json.loads((each / "package.json").read_text()) for each in (HERE, EXAMPLES))
    ours["dependencies"] |= theirs["dependencies"]
    wanted, installed = json.dumps(ours), folder / "installed"
    if not installed.exists() or installed.read_text() != wanted:
        (folder / "package.json").write_text(wanted)
        options = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run([find_program("npm", "npm"), "install", *options], cwd=folder, check=True)
        installed.write_text(wanted)
    for program in (*HERE.glob("*.ts"), *EXAMPLES.glob("*.ts")):
        shutil.copy(program, folder)
    (folder / "schema.graphql").write_text(build_schema().as_str())
    return folder


@pytest.fixture
async def start(node_project, tmp_path):
    """Starts a TypeScript or Python program with a client's address and key."""
    started = []

    async def run(name, api, *arguments):
        if name.endswith(".ts"):
            loader = node_project / "node_modules" / "tsx" / "dist" / "loader.mjs"
            command = [find_program("node", "nodejs"), "--import", loader, node_project / name]
        else:
            command = [sys.executable, "-u", EXAMPLES / name]
        env = {"PATH": os.environ["PATH"], "KEY": api.key}
        process = Process(
            [*command[1:], api.url, *arguments], env, tmp_path / f"{len(started)}.log"
        )
        process.program = command[0]
        started.append(await process.start())
        return process

    yield run
    for process in started:
        await process.kill()

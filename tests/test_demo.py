"""The demo and the example script, as a newcomer runs them."""

import asyncio
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.client import Client
from tests.support.demo import running_demo
from tests.support.scenes import nodes
from tests.support.waiting import eventually

EXAMPLE = Path(__file__).parents[1] / "examples" / "approve_live.py"


async def test_the_demo_has_a_past_and_a_script_approves_a_live_proposal(tmp_path):
    async with running_demo(tmp_path) as demo, Client(demo.url) as anonymous:
        api = anonymous.with_key(demo.key)
        assert demo.link.startswith(f"{demo.url}/welcome#")
        await eventually(lambda: " session " in demo.log and " proposes " in demo.log)

        assert len(await nodes(api, "properties", "id")) == 12
        sessions = await nodes(api, "sessions(last: 250)", "status model createdAt agent { name }")
        assert len({each["agent"]["name"] for each in sessions}) == 4
        assert {each["model"] for each in sessions} == {"scripted-demo"}
        assert "FAILED" not in {each["status"] for each in sessions}
        oldest = datetime.fromisoformat(sessions[-1]["createdAt"])
        assert datetime.now(UTC) - oldest > timedelta(days=6)
        decided = "actions(first: 250, filter: {approvalStatuses: [APPROVED, REJECTED]})"
        decisions = Counter(
            each["approvalStatus"] for each in await nodes(api, decided, "approvalStatus")
        )
        assert decisions["APPROVED"] > 50 > decisions["REJECTED"] > 0

        command = [sys.executable, EXAMPLE, f"{demo.url}/graphql", demo.key]
        done = await asyncio.to_thread(
            subprocess.run, command, capture_output=True, text=True, timeout=60
        )
        assert (done.returncode, done.stderr) == (0, "")
        assert "APPROVED SUCCEEDED" in done.stdout
        await eventually(lambda: " approved " in demo.log)

        assert await demo.terminate() == 0
        assert "Traceback" not in demo.log
    assert [each.suffix for each in tmp_path.iterdir()] == [".log"], "it left data behind"

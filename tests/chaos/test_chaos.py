"""Short runs of what `make chaos` does at length."""

from tests.chaos.run import run, without_the_fence
from tests.chaos.stage import Shape


async def test_nothing_is_lost_doubled_or_stuck_in_production(tmp_path):
    faults = [
        "worker killed",
        "worker frozen",
        "server killed",
        "Redis restarted",
        "model HTML",
        "connections cut",
        "model 529",
        "PostgreSQL restarted",
    ]
    figures, violations = await run(tmp_path, Shape(lease_seconds=2), 1, 150, faults)
    assert violations == []
    assert figures["events"]["PROCESSED"] > 100
    assert figures["sessions"]["WORKER_LOST"] > 0


async def test_the_embedded_size_survives_kill_9(tmp_path):
    faults = ["model 500", "agent edited", "server killed"]
    shape = Shape(apis=1, workers=0, lease_seconds=2)
    figures, violations = await run(tmp_path, shape, 1, 100, faults)
    assert violations == []
    assert figures["sessions"]["WORKER_LOST"] > 0


async def test_the_checker_fails_when_the_lease_fence_is_removed(tmp_path):
    source = without_the_fence(tmp_path / "source")
    shape = Shape(apis=1, workers=2, lease_seconds=2, model_timeout_seconds=60, source=source)
    _, violations = await run(tmp_path, shape, 1, 20, ["worker frozen"])
    assert any(each.startswith("doubled") for each in violations)

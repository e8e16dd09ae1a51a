import os

import pytest

from nightdesk.cli import build_parser
from nightdesk.settings import Settings
from tests.support.app import ENCRYPTION_KEY


@pytest.fixture
def command(database_url, model, monkeypatch, capsys):
    """Runs a subcommand in this process, which saves seconds of imports, and gives its output."""
    known = {Settings.variable(name) for name in Settings.model_fields}
    for name in list(os.environ):
        if name in known or name.startswith("NIGHTDESK_"):
            monkeypatch.delenv(name)
    defaults = {
        "NIGHTDESK_DATABASE_URL": database_url,
        "NIGHTDESK_ENCRYPTION_KEY": ENCRYPTION_KEY,
        "ANTHROPIC_API_KEY": "scripted",
        "ANTHROPIC_BASE_URL": model.url,
    }

    async def run(module, *arguments, **env):
        options = build_parser().parse_args([module.__name__.split(".")[-1], *map(str, arguments)])
        capsys.readouterr()
        with monkeypatch.context() as patch:
            for name, value in (defaults | env).items():
                patch.setenv(name, value)
            await module.run(options)
        return capsys.readouterr().out

    return run

"""A real browser against a real server. The API's own tests cover PostgreSQL."""

import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.console.support import PATIENCE_MS, Browsers
from tests.support.rentals import furnish
from tests.support.servers import find_program

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def database_url(_sqlite_template, tmp_path):
    return f"sqlite:///{shutil.copy(_sqlite_template, tmp_path)}"


@pytest.fixture
async def browsers():
    """Fails the test if a page throws or breaks the content policy, which allows no other host."""
    program = find_program("chromium", "chromium")
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=program)
        opened = Browsers(chromium)
        yield opened
        await chromium.close()
    assert opened.faults == []


@pytest.fixture
async def page(app, api, browsers):
    """The owner's browser."""
    return await browsers.sign_in(app, api.actor)


@pytest.fixture
async def rental(api):
    return await furnish(api)

"""Browsers that are signed in, and the moves that tests make in them."""

import asyncio
from contextlib import asynccontextmanager

from playwright.async_api import expect

from domain.access.links import sign_in_link
from nightdesk.scripted import call, play, say
from tests.support.scenes import create_agent, nodes, run_session

PATIENCE_MS = 15_000
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
MARKUP = '<img src=x onerror="document.title=1"><b>Help</b></script>'


class Browsers:
    def __init__(self, chromium):
        self._chromium, self.faults = chromium, []

    async def open(self, url):
        """A browser with its own cookies, in a zone that no test's property is in."""
        context = await self._chromium.new_context(
            base_url=url, viewport=DESKTOP, locale="en-US", timezone_id="Asia/Tokyo"
        )
        context.set_default_timeout(PATIENCE_MS)
        page = await context.new_page()
        page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        page.on("console", lambda line: "Policy" in line.text and self.faults.append(line.text))
        return page

    async def sign_in(self, app, actor, member_id=None):
        link = await sign_in_link(app.desk, actor.organization_id, member_id or actor.member_id)
        page = await self.open(app.url)
        await page.goto(link.removeprefix(app.desk.policy.public_url))
        await expect(page.get_by_role("heading", level=1)).to_be_visible()
        return page


async def visit(page, address):
    """Goes there as a link does, and waits until the screen is drawn."""
    script = "async (to) => (await import('/console/lib/router.js')).navigate(to)"
    await page.evaluate(script, address)


async def press(within, name):
    await within.get_by_role("button", name=name, exact=True).click()


async def fill_in(within, values):
    """Sets fields by their labels. True and False tick and untick."""
    for label, value in values.items():
        control = within.get_by_label(label, exact=True)
        if isinstance(value, bool):
            await control.set_checked(value)
        elif await control.evaluate("(element) => element.matches('select')"):
            await control.select_option(label=value)
        else:
            await control.fill(value)


async def submit(page, opener, values, submitter):
    """Opens a dialog with one button, fills it in, and sends it with another."""
    await press(page, opener)
    dialog = page.get_by_role("dialog").last
    await fill_in(dialog, values)
    sent = await dialog.element_handle()
    await press(dialog, submitter)
    await sent.wait_for_element_state("hidden")


@asynccontextmanager
async def holding(page, mutation):
    """Keeps requests for this mutation from the server until the block ends."""
    may_go = asyncio.Event()

    async def hold(route):
        if mutation in route.request.post_data:
            await may_go.wait()
        await route.continue_()

    await page.route("**/graphql", hold)
    yield
    may_go.set()


async def shows(page, *texts):
    for text in texts:
        await expect(page.get_by_role("main")).to_contain_text(text)


async def shows_later(page, *texts):
    """For what a screen finds out by asking again. Needs `page.clock.install()`."""
    await page.clock.fast_forward("00:05")
    await shows(page, *texts)


async def invite(api, name, role):
    [role_id] = [
        each["id"] for each in await nodes(api, "roles", "id name") if each["name"] == role
    ]
    email = f"{name.lower()}@example.com"
    return (await api.mutate("inviteMember", "id", name=name, email=email, roleId=role_id))["id"]


async def create_asker(api, **input):
    ask = ["unlockDevice", "setDeviceTemperature", "createTask"]
    return await create_agent(api, ask=ask, **input)


def task_call(rental, name):
    return call("createTask", name=name, departmentId=rental.department, propertyId=rental.home)


async def propose(api, model, *calls, why="It needs doing.", **event):
    """Runs a session that makes these calls, and gives the ids of its actions."""
    session = await run_session(api, model, play([say(why), *calls]), **event)
    return [action["id"] for action in session["actions"]]


def card(page, title):
    return page.get_by_role("article", name=title)

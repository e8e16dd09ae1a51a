"""Walks every address in the console's own list of routes."""

import re

import pytest
from axe_playwright_python.base import AXE_SCRIPT

from nightdesk.scripted import call
from tests.console.support import (
    DESKTOP,
    MARKUP,
    PHONE,
    create_asker,
    press,
    propose,
    task_call,
    visit,
)
from tests.support.scenes import create

ROUTES = "async () => (await import('/console/routes.js')).ROUTES.map(([address]) => address)"
LINKS = "() => [...document.querySelectorAll('main a')].map((link) => link.pathname)"
PROBLEMS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  const found = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  const main = document.querySelector("main");
  if (/did not load|Not found/.test(document.title)) found.push(main.innerText);
  found.push(...(main.innerText.match(/.*(undefined|NaN|\\[object |\\{").*/g) ?? []));
  found.push(...[...main.querySelectorAll(".listing > .notice")].map((each) => each.innerText));
  if (main.querySelector("img[onerror]")) found.push("text became markup");
  if (document.documentElement.scrollWidth > innerWidth) found.push("wider than the screen");
  const title = main.querySelector("h1");
  if (title.clientWidth < Math.min(title.scrollWidth, innerWidth / 2)) found.push("title crowded");
  return found;
}"""


async def fill_every_screen(api, model, rental):
    await api.mutate("updateProperty", propertyId=rental.home, name=MARKUP, notes=MARKUP)
    await api.mutate("updateReservation", reservationId=rental.stay, guestName=MARKUP)
    await create(api, "Memory", scope="ORGANIZATION", content=MARKUP)
    await create(api, "Skill", name=MARKUP, content=MARKUP)
    await create_asker(api, name=MARKUP, auto=["getDevice"])
    await propose(
        api,
        model,
        task_call(rental, MARKUP),
        call("unlockDevice", deviceId=rental.lock),
        call("getDevice", deviceId=rental.lock),
        why=MARKUP,
        reservationId=rental.stay,
        payload={"message": MARKUP, MARKUP: ["x" * 200, {"deep": None}]},
    )


@pytest.mark.parametrize(
    ("size", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["desktop", "phone"]
)
async def test_each_screen_is_accessible_and_keeps_text_as_text(
    page, api, model, rental, size, scheme
):
    await fill_every_screen(api, model, rental)
    await page.set_viewport_size(size)
    await page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    await page.evaluate(AXE_SCRIPT)
    links, problems = set(), {}
    for route in sorted(await page.evaluate(ROUTES), key=lambda each: ":" in each):
        pattern = re.sub(r":\w+", "[a-z]+_[0-9a-f]+", route)
        found = [link for link in links if re.fullmatch(pattern, link)] if ":" in route else [route]
        assert found, f"No screen links to {route}. Add one of its records to fill_every_screen."
        await visit(page, min(found))
        links.update(await page.evaluate(LINKS))
        problems[route] = await page.evaluate(PROBLEMS)

    await visit(page, "/inbox")
    await press(page.get_by_role("article").first, "Edit")
    problems["a dialog"] = await page.evaluate(PROBLEMS)
    await page.context.clear_cookies()
    await page.reload()
    await page.get_by_label("Password").wait_for()
    await page.evaluate(AXE_SCRIPT)
    problems["signing in"] = await page.evaluate(PROBLEMS)
    assert {route: found for route, found in problems.items() if found} == {}


async def test_an_empty_list_says_what_to_do(page):
    lists = "inbox agents sessions actions events memories skills sandbox"
    for name in f"{lists} tasks reservations properties devices codes".split():
        await visit(page, f"/{name}")
        assert len(await page.locator("main .empty p").inner_text()) > 30, name

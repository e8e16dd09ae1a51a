"""How quickly a long inbox opens, and how quickly a new proposal shows in it.

    python -m benchmarks.console [--pending 2000] [--runs 20]

`nightdesk serve` runs on SQLite in a process of its own, and Debian's Chromium reaches it over
loopback. Real sessions of the scripted model make the proposals.

Opening: from the start of navigation, with an empty cache, to the frame after the first one that
has an Approve button. Arriving: from the model's reply to the frame after the first one that names
the proposal, so it includes storing the turn, the feed and the socket.
"""

import argparse
import asyncio
import os
import shutil
import statistics
import time
from tempfile import TemporaryDirectory

from playwright.async_api import async_playwright

from domain.limits import TOOL_CALLS_PER_TURN
from nightdesk.scripted import ScriptedModel, call, play, say
from tests.support.client import Client
from tests.support.processes import Install
from tests.support.rentals import furnish
from tests.support.scenes import create_agent, run_session

WATCH = """
window.painted = (selector, text) => new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!document.querySelector(selector)?.textContent.includes(text)) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve([performance.now(), Date.now()])));
  });
  observer.observe(document, { childList: true, subtree: true });
});
window.opened = painted(".card footer", "Approve");
"""
COUNT = "{ actions(filter: {approvalStatuses: [PENDING]}) { totalCount } }"


class Proposer:
    def __init__(self, api, model, rental):
        self.api, self.model, self.rental = api, model, rental

    async def propose(self, names):
        """Gives the time at which the model replied."""
        place = {"departmentId": self.rental.department, "propertyId": self.rental.home}
        replied = []

        def answer(request):
            replied.append(time.time())
            return [say("It needs doing."), *(call("createTask", name=n, **place) for n in names)]

        await run_session(self.api, self.model, play(answer), propertyId=self.rental.home)
        return replied[0]


async def open_inbox(chromium, url, cookies):
    context = await chromium.new_context(storage_state={"cookies": cookies})
    await context.add_init_script(WATCH)
    page = await context.new_page()
    await page.goto(f"{url}/inbox", wait_until="commit")
    milliseconds, _ = await page.evaluate("opened")
    return page, milliseconds


async def measure(server, link, proposer, runs):
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await chromium.new_page()
        await page.goto(f"{server.url}/welcome#{link.partition('#')[2]}")
        await page.locator(".card").first.wait_for()
        cookies = await page.context.cookies()

        opening, arriving = [], []
        for _ in range(runs):
            await page.context.close()
            page, milliseconds = await open_inbox(chromium, server.url, cookies)
            opening.append(milliseconds)
        for run in range(runs):
            name = f"Arrival {run}"
            await page.evaluate("(name) => { window.seen = painted('.arrival', name) }", name)
            replied = await proposer.propose([name])
            _, shown = await page.evaluate("seen")
            arriving.append(shown - replied * 1000)
        await chromium.close()
    return opening, arriving


async def main(pending, runs):
    with TemporaryDirectory() as folder:
        async with ScriptedModel() as model, Install(folder, model_url=model.url) as install:
            owner, server = await install.init(), await install.serve()
            async with Client(server.url, owner["apiKey"]) as api:
                proposer = Proposer(api, model, await furnish(api))
                await create_agent(api, ask=["createTask"])
                names = [f"Job {number}" for number in range(pending)]
                for start in range(0, pending, TOOL_CALLS_PER_TURN):
                    await proposer.propose(names[start : start + TOOL_CALLS_PER_TURN])
                assert (await api.query(COUNT))["actions"]["totalCount"] == pending
                opening, arriving = await measure(server, owner["signInLink"], proposer, runs)
    print(f"{pending} pending, {runs} runs, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for label, times in [("Inbox usable", opening), ("New proposal shows", arriving)]:
        print(f"{label}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--pending", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=20)
    asyncio.run(main(**vars(parser.parse_args())))

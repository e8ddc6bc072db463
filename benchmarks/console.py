"""The console in Chromium, with 1,000 nodes and a Maintenance under way on all of them."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import sync_playwright

from benchmarks import runs
from benchmarks.figures import row, spread, table
from tests.browser.conftest import OFFLINE
from tests.browser.tab import Tab, button
from tests.cluster.console.running import Console
from tests.support.maintenances import Roll
from tests.support.scene import until
from webhook.console.rows import ZONE

NODES, AT_ONCE = 1000, 50
# From each key's event until the frame that shows its effect.
RECORD_KEYS = """() => {
    window.lags = [];
    addEventListener("keydown", ({ timeStamp }) => requestAnimationFrame(
        () => setTimeout(() => lags.push(performance.now() - timeStamp))
    ));
}"""


def console(sandbox, repeats):
    with runs.stage(sandbox) as scene, sync_playwright() as playwright:
        with ThreadPoolExecutor(8) as pool:
            names = [f"{scene.name}-{number}" for number in range(NODES)]
            list(pool.map(scene.node, names, ({ZONE: f"zone-{n % 3}"} for n in range(NODES))))
        roll = Roll(scene, maxUnavailable=AT_ONCE)
        roll.when("its first nodes", lambda s: drained(roll, s) >= AT_ONCE, 300)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        with Console(sandbox, "editor") as running:
            until("its lists", lambda: not running.request("GET", "/api/changes").json()["loading"])
            rounds = [visit(browser, running, roll) for _ in range(repeats)]
        table(f"The console: {NODES:,} nodes, {AT_ONCE} of them out", "Result")
        for title in rounds[0]:
            row(title, spread([ms for each in rounds for ms in each[title]], "ms", 0))


def drained(roll, status):
    return list(roll.states(status).values()).count("Drained") if status else 0


def visit(browser, running, roll):
    """In a new profile. A node is released before each step, so that the roll keeps moving."""

    def release():
        out = [name for name, state in roll.states().items() if state == "Drained"]
        roll.scene.cordon(out[0], False)

    def timed(act, usable):
        release()
        started = time.perf_counter()
        act()
        usable.wait_for()
        return [1000 * (time.perf_counter() - started)]

    def typing(field, text):
        release()
        page.evaluate("lags.length = 0")
        field.press_sequentially(text, delay=100)
        page.wait_for_function("count => lags.length === count", arg=len(text))
        return page.evaluate("lags")

    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        tab, enabled = Tab(page), page.locator('[data-key="drain"]:not([aria-disabled])').first
        found = {
            "Opening, until a button works": timed(lambda: page.goto(running.address), enabled)
        }
        page.evaluate(RECORD_KEYS)
        found["A key in the search"] = typing(
            page.get_by_role("searchbox"), f"{roll.scene.name}-12"
        )
        link = page.locator('nav [href^="#maintenances"]')
        found["Showing the Maintenance"] = timed(link.click, page.locator(".member").first)
        details = page.locator('.maintenances [data-key="detail"]').first
        found["Opening its details"] = timed(details.click, page.locator("dialog .member").first)
        page.keyboard.press("Escape")
        button(page, "New Maintenance").click()
        found["A key in the form"] = typing(tab.dialog.locator("#field-reason"), "a new kernel")
        return found

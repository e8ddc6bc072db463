"""A real Chromium on a real console. A test fails on any error that it did not ask for."""

import contextlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.tab import Tab
from tests.cluster.console.running import Console

# Without these, Chromium dials its maker's servers.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="session")
def console(sandbox):
    with Console(sandbox, "editor") as running:
        yield running


@pytest.fixture
def visit(browser, console, scene):
    """Opens a console, by default the editor's, with the list narrowed to the scene's nodes."""
    with contextlib.ExitStack() as stack:
        tabs = []

        def open_tab(running=console, locale="en-US", view="nodes", **options):
            context = stack.enter_context(browser.new_context(locale=locale, **options))
            tab = Tab(context.new_page())
            tabs.append(tab)
            tab.page.goto(running.address)
            if view != "nodes":
                tab.page.goto(f"{running.origin}/#{view}")
            tab.page.locator(f"section.{view}").get_by_role("searchbox").fill(scene.name)
            return tab

        yield open_tab
        assert [error for tab in tabs for error in tab.unexpected_errors()] == []


@pytest.fixture
def start_console(scene):
    """A console of the test's own. Ask for it before `visit`, so that it outlives the page."""
    with contextlib.ExitStack() as stack:
        yield lambda user, port=0: stack.enter_context(Console(scene.sandbox, user, port))

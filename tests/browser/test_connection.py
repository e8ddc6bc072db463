"""The token, and losing the console or the cluster."""

from playwright.sync_api import expect

from tests.cluster.console.link import Link
from tests.cluster.console.running import Console
from tests.support.proxy import FaultProxy
from tests.support.scene import until


def test_the_token_leaves_the_address_bar_and_a_reload_still_works(scene, console, visit):
    scene.node()
    page, requested = visit().page, []
    expect(page).to_have_url(f"{console.origin}/#nodes?q={scene.name}")
    page.on("request", lambda request: requested.append(request.url))
    page.reload()
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    assert all(url.startswith(console.origin) and console.token not in url for url in requested)

    stranger = page.context.new_page()
    stranger.goto(console.origin)
    expect(stranger.get_by_text("This page has no valid token")).to_be_visible()
    expect(stranger.get_by_role("row")).to_have_count(0)


def test_a_lost_cluster_is_shown_and_the_page_catches_up_afterwards(scene, start_console, visit):
    node, link = scene.node(), Link(scene)
    tab = visit(start_console(link.user))
    tab.expect_failed_requests("502")
    tab.shows(node, "Schedulable")

    link.cut()
    expect(tab.banners).to_contain_text("may be out of date")
    expect(tab.page.get_by_text("Disconnected")).to_be_visible()
    scene.cordon(node)
    link.mend()
    tab.shows(node, "Cordoned")
    expect(tab.banners).to_be_empty()


def test_a_stopped_console_is_shown_and_a_new_one_needs_its_own_token(scene, start_console, visit):
    node, first = scene.node(), start_console("editor")
    tab = visit(first)
    tab.shows(node, "Schedulable")
    tab.expect_failed_requests("net::ERR_", "401")
    first.interrupt()
    expect(tab.banners).to_contain_text("The console does not answer")
    second = start_console("editor", first.port)
    expect(tab.banners).to_contain_text("no valid token")
    tab.page.goto(second.address)
    expect(tab.page.get_by_text("Live", exact=True)).to_be_visible()


def test_the_page_is_live_again_as_soon_as_throttling_ends(scene, start_console, visit):
    plane = scene.sandbox.plane
    proxy = FaultProxy(plane)
    scene.defer(proxy.close)
    proxy.fault = lambda method, path: "429" if "watch=true" in path else None
    plane.kubeconfig(scene.name, plane.tokens["editor"], proxy.url)
    tab = visit(start_console(scene.name))
    expect(tab.page.get_by_text("Disconnected")).to_be_visible()
    proxy.heal()
    # Sooner than the 15 s after which a quiet watch ends by itself.
    expect(tab.page.get_by_text("Live", exact=True)).to_be_visible(timeout=12_000)


def test_the_file_that_the_browser_is_given_leads_to_a_live_page(sandbox, browser, tmp_path):
    program, opened = tmp_path / "browser", tmp_path / "opened"
    program.write_text(f'#!/bin/sh\nprintf %s "$1" > {opened}\n')
    program.chmod(0o700)
    with Console(sandbox, "editor", browser=program) as running, browser.new_page() as page:
        page.goto(until("the browser", lambda: opened.exists() and opened.read_text()))
        expect(page.get_by_text("Live", exact=True)).to_be_visible()
        running.interrupt()

"""The nodes and the history."""

from playwright.sync_api import expect

from tests.browser.tab import button
from webhook.kube import paths
from webhook.sandbox import objects

MARKUP = '<img src=x onerror="document.title=1"><script>alert(1)</script></td><b>&amp;'


def test_search_and_filters_narrow_the_nodes_and_follow_the_cluster(scene, visit):
    plain, cordoned, dead = scene.node(), scene.node(unschedulable=True), scene.node()
    objects.set_ready(scene.admin, dead, False)
    page = visit().page
    listed = page.get_by_role("rowheader")
    expect(listed).to_have_text([plain, cordoned, dead])
    button(page, "Schedulable 2").click()
    expect(listed).to_have_text([plain, dead])
    button(page, "Not ready 1").click()
    expect(listed).to_have_text([dead])
    scene.delete(paths.named(paths.NODES, dead))
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_a_long_list_is_drawn_a_page_at_a_time(scene, visit):
    for _ in range(101):
        scene.defer(scene.delete, paths.named(paths.NODES, scene.node()))
    tab = visit()
    page = tab.page
    expect(page.get_by_text("Showing 100 of 101")).to_be_visible()
    button(page, "Show more").click()
    expect(page.get_by_role("rowheader")).to_have_text(scene.nodes)
    last = tab.row(scene.nodes[-1])
    expect(button(last, "Drain")).to_be_focused()

    tab.press(scene.nodes[-1], "Drain")
    tab.confirm("Start drain")
    expect(tab.notices).to_contain_text("The drain of")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    row = last.bounding_box()
    assert row["y"] + row["height"] <= tab.notices.bounding_box()["y"]


def test_an_abandoned_drain_is_noted_on_its_node_and_kept_in_the_history(scene, visit):
    node = scene.node()
    scene.pod("bare", node)
    scene.fails(scene.drain(node), "Abandoned")
    tab = visit()
    tab.shows(node, "Schedulable")
    expect(tab.row(node)).to_contain_text("Last drain failed: Abandoned")
    scene.drain(node, force=True)
    tab.page.get_by_role("link", name="History").click()
    expect(tab.row(node).locator(".badge")).to_have_text(["Drained", "Failed"])


def test_a_reason_full_of_html_stays_text(scene, visit):
    node = scene.node()
    scene.drain(node, reason=MARKUP)
    tab = visit()
    tab.page.get_by_role("link", name="History").click()
    expect(tab.row(node)).to_contain_text(MARKUP)
    tab.press(node, "Details")
    expect(tab.region("Request")).to_contain_text(MARKUP)
    expect(tab.page.locator("main, dialog").locator("img, script")).to_have_count(0)
    expect(tab.page).to_have_title("Drainage")


def test_a_live_change_leaves_the_dialog_the_focus_and_the_typing_alone(scene, visit):
    node, other, tab = scene.node(), scene.node(), visit()
    tab.press(node, "Drain")
    tab.dialog.get_by_text("More options").click()
    reason = tab.dialog.get_by_label("Reason")
    reason.press_sequentially("half a")
    scene.cordon(node)
    scene.drain(other)
    tab.shows(node, "Cordoned")
    tab.shows(other, "Drained")
    tab.page.keyboard.type(" thought")
    expect(reason).to_have_value("half a thought")
    tab.page.keyboard.press("Escape")
    expect(button(tab.row(node), "Drain")).to_be_focused()
    expect(tab.page.get_by_role("searchbox")).to_have_value(scene.name)

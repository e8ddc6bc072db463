"""Finding a record, and reading the page in a narrow window."""

import datetime

import pytest
from playwright.sync_api import expect

from tests.browser.tab import button
from tests.support.scene import until
from webhook.console.rows import ZONE
from webhook.kube import drainages
from webhook.model import names


def test_history_combines_terms_and_filters_and_keeps_them_in_the_address(scene, visit):
    short, long = scene.node(f"{scene.name}.1"), scene.node(f"{scene.name}.17")
    kernel = scene.drain(short, reason="new kernel")
    scene.reaches(scene.drain(short, reason="bad disk"), "Succeeded")
    scene.drain(long, reason="new kernel")
    drainages.annotate(scene.admin, kernel, names.CANCEL)
    page = visit(view="history", timezone_id="UTC").page
    search, listed = page.get_by_role("searchbox"), page.get_by_role("rowheader")
    expect(listed).to_have_text([long, short, short])

    search.fill(short)
    expect(listed).to_have_text([short, short])
    search.fill(f" Kernel  editor {short}")
    expect(page.locator("tbody tr:visible")).to_contain_text(["Cancelled by: admin"])
    expect(listed).to_have_text([short])
    search.fill(scene.name)
    page.get_by_label("User", exact=True).select_option("admin")
    expect(listed).to_have_text([short])
    page.get_by_label("User", exact=True).select_option("")
    page.get_by_role("combobox", name="Node").select_option(long)
    day = datetime.date.fromisoformat(scene.drainage(kernel)["metadata"]["creationTimestamp"][:10])
    page.get_by_label("From").fill(str(day))
    page.reload()
    expect(listed).to_have_text([long])
    expect(search).to_have_value(scene.name)
    page.get_by_label("To", exact=True).fill(str(day - datetime.timedelta(1)))
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_a_word_that_is_also_a_nodes_name_and_a_quoted_phrase_find_every_row(scene, visit):
    word = scene.node(scene.name)
    scene.drain(word, reason="new driver")
    scene.drain(scene.node(f"{word}-7"), reason="New  driver, again")
    scene.drain(scene.node(f"{word}-8"), reason="driver is not new")
    page = visit(view="history").page
    for query, rows in ((f'{word} "new driver"', 2), (f"{word} driver", 3), (f"{word} “is not", 1)):
        page.get_by_role("searchbox").fill(query)
        expect(page.get_by_role("rowheader")).to_have_count(rows)


def test_history_keeps_the_order_within_a_second_and_names_who_uncordoned(scene, visit):
    tab = visit(view="history")
    expect(tab.page.get_by_text("Live", exact=True)).to_be_visible()
    nodes = [scene.node() for _ in range(5)]
    made = [scene.drain(node, f"{scene.name}-{9 - n}") for n, node in enumerate(nodes)]
    for name in reversed(made):  # so that the oldest is the last to have been written
        scene.reaches(name, "Succeeded")
        scene.uncordon(name)
    expect(tab.row(nodes[0])).to_contain_text("Uncordoned by: editor")
    expect(tab.page.get_by_role("rowheader")).to_have_text(nodes[::-1])


def test_back_closes_a_dialog_and_a_closed_dialog_leaves_no_step_behind(scene, visit):
    node, tab = scene.node(), visit()
    scene.drain(node)
    tab.page.get_by_role("link", name="History").click()
    tab.press(node, "Details")
    tab.page.go_back()
    expect(tab.dialog).to_have_count(0)
    expect(tab.page.get_by_role("region", name="History")).to_be_visible()
    tab.press(node, "Details")
    tab.confirm("Close")
    until("its step to go", lambda: tab.page.evaluate("history.state === null"))
    tab.page.go_back()
    expect(tab.page.get_by_role("region", name="Nodes")).to_be_visible()
    expect(tab.page.get_by_role("searchbox")).to_have_value(scene.name)


@pytest.mark.parametrize("width", [375, 900])
def test_a_narrow_window_shows_a_node_with_its_actions_and_start_with_the_warnings(
    scene, visit, width
):
    node = scene.node(f"{scene.name}-ip-10-0-1-17.ec2.internal", {ZONE: "cn-north-4a"})
    scene.drain(node)
    tab = visit(viewport={"width": width, "height": 700})
    tab.shows(node, "Drained")
    row = tab.row(node)
    assert row.get_by_text(node).bounding_box()["height"] < 30  # on one line
    for part in (row.get_by_text(node), row.get_by_text("cn-north-4a"), button(row, "Drain")):
        expect(part).to_be_in_viewport(ratio=1)
    scene.pod("bare", node)
    tab.press(node, "Drain")
    tab.page.keyboard.type("5m")
    expect(tab.dialog.get_by_label("Timeout")).to_have_value("5m")
    tab.dialog.get_by_label("Force").check()
    tab.dialog.get_by_text("More options").click()
    expect(tab.dialog.get_by_text("no controller will bring back")).to_be_in_viewport(ratio=1)
    expect(button(tab.dialog, "Start drain")).to_be_in_viewport(ratio=1)

"""Starting and steering a Maintenance."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.tab import button
from tests.support.maintenances import Roll
from webhook.console.rows import ZONE
from webhook.kube import paths


@pytest.fixture
def created(scene):
    """Gives the Maintenances of the scene's nodes, and deletes them afterwards."""

    def look():
        every = scene.admin.items(paths.MAINTENANCES)
        return [each for each in every if set(each["spec"]["nodeNames"]) & set(scene.nodes)]

    yield look
    for each in look():
        scene.delete(paths.named(paths.MAINTENANCES, each["metadata"]["name"]))


def tile(tab, node):
    return tab.dialog.locator(".tiles").get_by_role("listitem").filter(has_text=node)


def test_chosen_nodes_are_planned_started_once_and_released_zone_by_zone(scene, created, visit):
    late, first, left_out = (scene.node(labels={ZONE: f"{scene.name}{z}"}) for z in "baa")
    tab = visit()
    expect(tab.row(left_out)).to_be_visible()
    tab.page.get_by_role("link", name="Maintenances").click()
    button(tab.page, "New Maintenance").click()
    button(tab.dialog, f"{scene.name}b").click()
    button(tab.dialog, first).click()
    tab.dialog.get_by_label("One group at a time").fill(ZONE)
    expect(tile(tab, first)).to_have_text(f"1. {first}Safe")
    tab.dialog.get_by_label("One group at a time").press("Enter")
    expect(button(tab.dialog, "Start Maintenance")).to_be_enabled()
    assert created() == []
    button(tab.dialog, "Start Maintenance").dblclick()
    expect(tab.notices).to_contain_text("has started")
    [made] = created()
    assert made["spec"]["nodeNames"] == [late, first]

    name = made["metadata"]["name"]
    tab.press(name, "Details")
    expect(tab.dialog.get_by_role("group", name=f"{scene.name}b")).to_contain_text(f"{late}Waiting")
    for node in (first, late):
        button(tile(tab, node), "Release").click()
        expect(tab.dialog).to_contain_text(f"This releases the node, so {name} can go on")
        assert scene.is_cordoned(node)
        tab.confirm("Enable scheduling")
        expect(tile(tab, node).locator(".badge")).to_have_text("Done")
    expect(tab.dialog.locator(".headline")).to_have_text("Succeeded2 of 2 done")
    expect(tab.dialog.locator("footer button")).to_have_text(["Close"])


def test_other_nodes_or_new_harm_since_the_plan_was_read_stop_the_start(scene, created, visit):
    first, tab = scene.node(), visit(view="maintenances")
    button(tab.page, "New Maintenance").click()
    tab.dialog.get_by_label("Or a label selector").fill(f"scene={scene.name}")
    tab.dialog.get_by_text("More options").click()
    tab.dialog.get_by_label("Force").check()
    expect(button(tab.dialog, "Start Maintenance")).to_be_enabled()

    second = scene.node()
    tab.confirm("Start Maintenance")
    expect(tile(tab, second)).to_be_visible()
    expect(tab.region("Plan")).to_contain_text("the plan has changed")
    scene.pod("bare", second)
    tab.confirm("Start Maintenance")
    expect(tile(tab, second)).to_contain_text("Not safe")
    expect(tab.region("Plan")).to_contain_text("the plan has changed")

    # One that comes between the last plan and the write is not drained unseen either.
    tab.expect_failed_requests("400")
    held = tab.hold("**/api/maintenances")
    tab.confirm("Start Maintenance")
    tab.until(lambda: held)
    expect(tab.dialog.locator("footer button")).to_have_text(["Close", "Starting…"])
    scene.node()
    held[0].continue_()
    expect(tab.dialog).to_contain_text("The request was refused")
    assert created() == []
    assert not scene.is_cordoned(first)


def test_a_maintenances_mistakes_stand_at_their_fields_in_the_pages_language(scene, visit):
    scene.node()
    Roll(scene)
    tab = visit(view="maintenances", locale="zh-CN")
    button(tab.page, "新建维护任务").click()
    tab.dialog.get_by_text("更多选项").click()
    expect(tab.dialog.get_by_label("Pod 选择器")).to_have_count(0)
    for label, typed, words, mended in [
        ("或使用标签选择器", "pool=none", "没有节点带有这些标签", f"scene={scene.name}"),
        ("同时不可用的节点数", "0", "请填写不小于 1 的整数", ""),
        ("窗口开始时刻", "25:00", "需要在此填写时刻", ""),
    ]:
        field = tab.dialog.get_by_label(label)
        field.fill(typed)
        expect(field.locator("..")).to_contain_text(words)
        field.fill(mended)
    expect(tab.dialog.get_by_label("或使用标签选择器").locator("..")).to_contain_text("尚未结束")
    expect(button(tab.dialog, "开始维护")).to_be_disabled()


def test_pause_resume_and_cancel_are_confirmed_and_followed_to_their_end(scene, visit):
    node, _ = scene.node(), scene.node()
    roll, tab = Roll(scene), visit(view="maintenances")
    roll.node_is(node, "Drained")
    for label, state, notice in (("Pause", "Paused", "paused"), ("Resume", "Running", "resumed")):
        button(tab.row(roll.name), label).dblclick()
        expect(button(tab.dialog, label)).to_be_enabled()
        assert roll.status()["phase"] != state
        tab.confirm(label)
        expect(tab.notices).to_contain_text(f"{roll.name} is {notice}.")
        tab.shows(roll.name, state)

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    tab.expect_failed_requests("net::ERR_")
    tab.page.route("**/cancel", lose_the_reply)
    tab.press(roll.name, "Cancel Maintenance")
    expect(tab.dialog).to_contain_text(f"Enable scheduling yourself on: {node}.")
    tab.confirm("Cancel Maintenance")
    expect(tab.notices).to_contain_text(f"{roll.name} is cancelled.")
    assert roll.status()["phase"] == "Cancelled"
    assert scene.is_cordoned(node)


@pytest.mark.parametrize(
    ("on_failure", "said", "phase", "stays_cordoned"),
    [
        ("Pause", "the Maintenance pauses", "Paused", True),
        ("Continue", "enables scheduling on the node", "Failed", False),
    ],
)
def test_a_drain_names_its_maintenance_and_what_a_cancel_does_to_it(
    scene, visit, on_failure, said, phase, stays_cordoned
):
    node = scene.node()
    scene.held(node)
    roll, tab = Roll(scene, onFailure=on_failure), visit()
    tab.shows(node, "Draining")
    expect(button(tab.row(node), f"{roll.name}: Draining")).to_be_visible()
    tab.press(node, "Details")
    expect(tab.region("Maintenance")).to_contain_text(roll.name)
    tab.confirm("Cancel drain")
    expect(tab.dialog).to_contain_text(said)
    assert ("stays cordoned" in tab.dialog.inner_text()) == stays_cordoned
    tab.confirm("Cancel drain")
    roll.reaches(phase)
    assert scene.is_cordoned(node) == stays_cordoned


def test_a_release_during_a_pause_promises_nothing_and_the_end_shows_what_was_skipped(scene, visit):
    node, skipped = scene.node(), scene.node(unschedulable=True)
    roll, tab = Roll(scene), visit(view="maintenances")
    roll.node_is(node, "Drained")
    tab.press(roll.name, "Pause")
    tab.confirm("Pause")
    tab.shows(roll.name, "Paused")
    tab.press(roll.name, "Details")
    button(tile(tab, node), "Release").click()
    expect(tab.dialog).to_contain_text("goes on only when resumed")
    tab.confirm("Enable scheduling")
    expect(tile(tab, node).locator(".badge")).to_have_text("Done")
    tab.confirm("Close")
    expect(tab.row(roll.name)).to_contain_text(f"1 skipped ({skipped})")


def test_a_retired_node_is_found_by_its_maintenance_and_warns_before_it_takes_pods(scene, visit):
    node = scene.node()
    roll = Roll(scene, then="StayCordoned", drain={"reason": "old " * 200})
    roll.reaches("Succeeded")
    tab = visit()
    tab.press(node, "Enable scheduling")
    expect(
        tab.dialog.get_by_text(f"{roll.name} drained this node to retire it")
    ).to_be_in_viewport()
    tab.confirm("Keep cordoned")
    tab.page.get_by_role("link", name="History").click()
    tab.page.get_by_role("searchbox").fill(roll.name)
    expect(tab.page.get_by_role("rowheader")).to_have_text([node])


def test_a_viewer_sees_a_maintenance_and_is_told_why_the_actions_are_off(
    scene, start_console, visit
):
    scene.node()
    roll, tab = Roll(scene), visit(start_console("viewer"), view="maintenances")
    for action in (button(tab.page, "New Maintenance"), button(tab.row(roll.name), "Pause")):
        expect(action).to_be_disabled()
        expect(action).to_have_accessible_description(re.compile("drainage-editor"))


def test_a_user_who_may_not_list_them_is_told_so_on_a_live_page(scene, start_console, visit):
    read = {"apiGroups": ["", "node.cce.io"], "verbs": ["get", "list", "watch"]}
    user = scene.user("drains", [{**read, "resources": ["nodes", "drainages"]}])
    tab = visit(start_console(user))
    tab.page.get_by_role("link", name="Maintenances").click()
    expect(tab.page.get_by_text("You may not list Maintenances")).to_be_visible()
    expect(tab.page.get_by_text("Live", exact=True)).to_be_visible()
    expect(button(tab.page, "New Maintenance")).to_have_count(0)

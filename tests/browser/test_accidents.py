"""The page acts on nothing that the user did not choose."""

import pytest
from playwright.sync_api import expect

from tests.browser.tab import button
from tests.support.scene import EMPTY_DIR
from webhook.kube import paths


def centre(target):
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def specs_of(scene, node):
    specs = (each["spec"] for each in scene.admin.items(paths.DRAINAGES))
    return [spec for spec in specs if spec["nodeName"] == node]


@pytest.mark.parametrize("name", ["Start drain", "Close"])
def test_the_second_click_of_a_double_click_reaches_nothing_behind_a_dialog(scene, visit, name):
    node, drained = scene.node(), scene.node()
    scene.drain(drained)
    tab = visit()
    behind = centre(button(tab.row(drained), "Enable scheduling"))
    tab.press(node, "Drain")
    tab.confirm(name)
    expect(tab.dialog).to_have_count(0)
    tab.page.mouse.move(*behind)
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    assert tab.dialog.count() == 0
    assert scene.is_cordoned(drained)


def test_enable_scheduling_pressed_twice_asks_once_and_lifts_one_cordon(scene, visit):
    first, second = scene.node(), scene.node()
    scene.drain(first, reason="failing disk")
    scene.drain(second)
    tab = visit()
    button(tab.page, "Drained 2").click()
    place = centre(button(tab.row(first), "Enable scheduling"))
    tab.page.mouse.click(*place)
    tab.page.mouse.click(*place, delay=500)
    expect(tab.dialog).to_have_accessible_name(f"Enable scheduling on {first}?")
    expect(tab.dialog).to_contain_text("Reasonfailing diskRequested byeditor")
    assert scene.is_cordoned(first)
    tab.confirm("Enable scheduling")
    expect(tab.page.get_by_role("rowheader")).to_have_text([second])
    assert [scene.is_cordoned(first), scene.is_cordoned(second)] == [False, True]


def test_neither_enter_nor_an_early_click_starts_a_drain(scene, visit):
    node, tab = scene.node(), visit()
    start = button(tab.dialog, "Start drain")
    expect(tab.row(node)).to_be_visible()
    # With the clock stopped short of the time to read, the plan is there but was only just opened.
    tab.page.clock.install(time=0)
    tab.page.clock.pause_at(60)
    button(tab.row(node), "Drain").press("Enter")
    tab.page.clock.run_for(500)
    expect(tab.region("Plan")).to_contain_text("Nothing stands in the way")
    expect(start).to_be_disabled()
    tab.page.mouse.click(*centre(start))
    tab.page.clock.resume()

    expect(start).to_have_text("Start drain")
    for label in ("Timeout", "Force"):
        expect(start).to_be_enabled()
        tab.dialog.get_by_label(label).press("Enter")
    expect(start).to_be_enabled()
    assert specs_of(scene, node) == []


def test_durations_are_read_as_they_were_meant(scene, visit):
    node, tab = scene.node(), visit()
    tab.press(node, "Drain")
    tab.dialog.get_by_text("More options").click()
    tab.dialog.get_by_label("Timeout").press_sequentially("1 hour")
    tab.dialog.get_by_label("Grace period").press_sequentially("2m")
    tab.dialog.get_by_label("Longest wait").press_sequentially("5m")
    tab.dialog.get_by_label("Pods of Jobs").check()
    tab.dialog.get_by_label("Disposable volumes").fill("istio-*, tmp")
    tab.confirm("Start drain")
    tab.shows(node, "Drained")
    seconds = {"timeout": 3600, "gracePeriodSeconds": 120, "waitSeconds": 300}
    lists = {"waitFor": ["Jobs"], "disposableVolumes": ["istio-*", "tmp"]}
    assert specs_of(scene, node) == [{"nodeName": node, "force": False, **seconds, **lists}]
    tab.press(node, "Details")
    expect(tab.region("Request")).to_contain_text("Leave to finishPods of Jobs")


def test_a_mistake_stands_at_its_field_in_the_pages_language_and_starts_nothing(scene, visit):
    node, tab = scene.node(), visit(locale="zh-CN")
    tab.press(node, "节点排水")
    tab.dialog.get_by_text("更多选项").click()
    mistakes = [
        ("超时时间", "thirty", "无法识别该时长"),
        ("原因", "x" * 2000, "已输入 2000 个字符"),
        ("Pod 选择器", "app in (", "不是有效的标签选择器"),
    ]
    for label, typed, _ in mistakes:
        tab.dialog.get_by_label(label).focus()
        tab.page.keyboard.insert_text(typed)
    for label, typed, words in mistakes:
        field = tab.dialog.get_by_label(label)
        expect(field.locator("..")).to_contain_text(words)
        expect(field).to_have_value(typed)
        expect(field).to_have_attribute("aria-invalid", "true")
    for label, _, _ in mistakes:
        tab.dialog.get_by_label(label).clear()
    for label, typed, words in [
        ("超时时间", "999999h", "超过了 68 年"),
        ("可丢弃的卷", "a_b", "只能包含小写字母"),
        ("原因", "x" * 70_000, "已输入 70000 个字符，请缩短到 1024"),  # noqa: RUF001
    ]:
        field = tab.dialog.get_by_label(label)
        field.fill(typed)
        expect(field.locator("..")).to_contain_text(words)
        expect(button(tab.dialog, "确定")).to_be_disabled()
        field.clear()


def test_harm_that_is_new_since_the_plan_was_read_stops_the_start(scene, visit):
    node, tab = scene.node(), visit()
    tab.press(node, "Drain")
    tab.dialog.get_by_label("Force").check()
    expect(button(tab.dialog, "Start drain")).to_be_enabled()
    for pod in ("first", "second"):  # the second adds no finding, only a pod to one
        scene.pod(pod, node)
        tab.confirm("Start drain")
        expect(tab.region("Plan").get_by_role("row", name=pod)).to_contain_text("Loses data")
        expect(tab.region("Plan")).to_contain_text("the plan has changed")
        assert specs_of(scene, node) == []
    tab.confirm("Start drain")
    tab.shows(node, "Drained")


def test_a_cancel_that_comes_too_late_says_so_and_leaves_the_record(scene, visit):
    node, _ = scene.node(), scene.node()
    budget = scene.held(node)
    name, tab = scene.drain(node), visit()
    tab.expect_failed_requests("409")
    tab.shows(node, "Draining")
    tab.press(node, "Cancel drain")
    held = tab.hold("**/cancel")
    tab.confirm("Cancel drain")
    tab.until(lambda: held)
    scene.delete(budget)
    scene.reaches(name, "Succeeded")
    held[0].continue_()
    expect(tab.dialog).to_contain_text("It has ended (Drained)")
    expect(tab.dialog.get_by_role("button")).to_have_text(["Close"])
    assert "node.cce.io/drainage-disable" not in scene.drainage(name)["metadata"]["annotations"]


def test_a_write_shows_that_it_is_under_way_and_how_it_ended_after_its_dialog_closed(scene, visit):
    node, tab = scene.node(), visit(locale="zh-CN")
    tab.expect_failed_requests("400")
    held = tab.hold("**/v1/drainages")
    tab.press(node, "节点排水")
    tab.confirm("确定")
    tab.until(lambda: held)
    expect(tab.dialog.locator("footer button")).to_have_text(["关闭", "正在提交…"])
    tab.confirm("关闭")
    expect(tab.notices).to_contain_text("正在提交…")
    scene.delete(paths.named(paths.NODES, node))
    held[0].continue_()
    expect(tab.notices).to_contain_text("请求被拒绝")
    expect(tab.notices).to_contain_text("there is no node")
    expect(tab.notices).not_to_contain_text("denied the request")


def test_a_double_click_on_a_remedy_does_not_take_the_one_that_moves_up(scene, visit):
    node = scene.node()
    scene.deploy("agent", kind="DaemonSet")
    scene.deploy("cache", volumes=EMPTY_DIR)
    tab = visit()
    tab.press(node, "Drain")
    ignore = button(tab.dialog, 'Turn on "Ignore DaemonSet pods"')
    ignore.click()
    expect(ignore).to_have_count(0)
    tab.page.mouse.move(*centre(button(tab.dialog, 'Turn on "Delete emptyDir data"')))
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    expect(tab.dialog.get_by_label("Ignore DaemonSet pods")).to_be_checked()
    expect(tab.dialog.get_by_label("Delete emptyDir data")).not_to_be_checked()


def test_a_colleagues_drain_that_ends_while_the_plan_is_read_stops_the_start(scene, visit):
    node, tab = scene.node(), visit()
    tab.press(node, "Drain")
    expect(button(tab.dialog, "Start drain")).to_be_enabled()
    scene.reaches(scene.drain(node), "Succeeded")
    tab.confirm("Start drain")
    expect(tab.region("Plan")).to_contain_text("the plan has changed")
    assert len(specs_of(scene, node)) == 1

"""Users with fewer rights, with no mouse, or with another language."""

import re

from playwright.sync_api import expect

from tests.browser.tab import button
from webhook.console.form import OPTIONS
from webhook.model.roll_spec import ROLL_FIELDS, RollKind

SHAPES_OF_THE_LANGUAGES = """async () => {
    const shape = (words) => typeof words !== "object" ? typeof words
        : Object.entries(words).map(([key, value]) => [key, shape(value)]);
    const modules = await Promise.all([import("/static/text/en.js"), import("/static/text/zh.js")]);
    return modules.map((each) => shape(each.default));
}"""


def test_a_viewer_sees_the_drain_and_is_told_why_the_actions_are_off(scene, start_console, visit):
    busy, done = scene.node(), scene.node()
    scene.held(busy)
    scene.drain(busy)
    scene.drain(done)
    tab = visit(start_console("viewer"))
    expect(tab.banners).to_contain_text("Read-only")
    expect(tab.banners).to_have_css("position", "static")  # it scrolls away with the list
    for node, name in ((busy, "Cancel drain"), (done, "Enable scheduling"), (done, "Drain")):
        action = button(tab.row(node), name)
        expect(action).to_be_disabled()
        expect(action).to_have_accessible_description(re.compile("drainage-editor"))
    button(tab.row(done), "Drain").press("Enter")
    expect(tab.dialog).to_contain_text("ask an admin for the drainage-editor")
    expect(tab.region("Plan")).to_have_count(0)
    button(tab.dialog, "Close").click()
    tab.press(busy, "Details")
    expect(tab.region("Blockers")).to_contain_text("PodDisruptionBudget")


def test_the_buttons_are_off_until_the_rights_are_known(scene, visit):
    node, tab = scene.node(), visit()
    held = tab.hold("**/api/access")
    tab.page.reload()
    expect(button(tab.row(node), "Drain")).to_be_disabled()
    tab.until(lambda: held)
    held[0].continue_()
    expect(button(tab.row(node), "Drain")).to_be_enabled()


def test_a_user_confined_to_some_nodes_can_drain_just_those(scene, start_console, visit):
    own, other = scene.node(), scene.node()
    read, nodes = ["get", "list", "watch"], {"apiGroups": [""], "resources": ["nodes"]}
    rules = [
        {"apiGroups": ["node.cce.io"], "resources": ["drainages"], "verbs": [*read, "create"]},
        {**nodes, "verbs": read},
        {**nodes, "verbs": ["drain"], "resourceNames": [own]},
    ]
    tab = visit(start_console(scene.user("team", rules)))
    refused = re.compile(f"You may not drain {other}")
    expect(button(tab.row(other), "Drain")).to_have_accessible_description(refused)
    tab.press(own, "Drain")
    button(tab.dialog, "Start drain").click()
    tab.shows(own, "Drained")


def test_an_auditor_has_a_live_history_and_is_told_why_there_are_no_nodes(
    scene, start_console, visit
):
    node = scene.node()
    auditor = start_console("auditor")
    tab = visit(auditor, view="history")
    tab.page.goto(auditor.origin)
    scene.drain(node)
    tab.shows(node, "Drained")
    expect(tab.page.get_by_text("Live", exact=True)).to_be_visible()
    tab.page.get_by_role("link", name="Nodes").click()
    expect(tab.page.get_by_text("You may not list nodes")).to_be_visible()
    expect(tab.banners).not_to_contain_text("out of date")


def test_someone_elses_cordon_is_not_offered_for_lifting(scene, visit):
    node = scene.node(unschedulable=True)
    scene.drain(node)
    tab = visit()
    tab.shows(node, "Drained")
    action = button(tab.row(node), "Enable scheduling")
    expect(action).to_be_disabled()
    expect(action).to_have_accessible_description(re.compile(f"kubectl uncordon {node}"))


def test_the_keyboard_alone_drains_cancels_and_enables_scheduling(scene, visit):
    node = scene.node()
    scene.held(node)
    scene.pod("bare", node)
    tab = visit()
    keyboard, row = tab.page.keyboard, tab.row(node)

    def use(target, key="Enter"):
        tab.tab_to(target)
        expect(target).to_be_enabled()
        keyboard.press(key)

    use(button(row, "Drain"))
    use(tab.dialog.get_by_label("Force"), "Space")
    use(button(tab.dialog, "Start drain"))
    tab.shows(node, "Draining")
    expect(button(row, "Cancel drain")).to_be_focused()
    keyboard.press("Enter")
    use(button(tab.dialog, "Cancel drain"))
    tab.shows(node, "Cancelled")
    use(button(row, "Enable scheduling"))
    use(button(tab.dialog, "Enable scheduling"))
    tab.shows(node, "Schedulable")
    keyboard.press("Tab")
    expect(button(row, "Drain")).to_be_focused()


def test_a_chinese_browser_gets_cces_steps_in_cces_terms(scene, visit):
    node = scene.node()
    scene.held(node)
    tab = visit(locale="zh-CN")
    expect(tab.page.locator("html")).to_have_attribute("lang", "zh-CN")
    tab.press(node, "节点排水")
    tab.dialog.get_by_label("超时时间").fill("600")
    tab.dialog.get_by_label("强制排水").check()
    expect(tab.region("排水计划").get_by_role("table")).to_contain_text("驱逐")
    expect(tab.region("排水计划").get_by_text("目前不允许驱逐")).to_be_visible()
    expect(tab.region("排水计划").locator("[lang=en]:visible")).to_have_count(0)
    button(tab.dialog, "确定").click()
    tab.shows(node, "排水中")
    tab.press(node, "取消排水")
    expect(tab.dialog).to_contain_text("不会自动迁移回来")
    button(tab.dialog, "确定").click()
    tab.shows(node, "已取消排水")
    tab.press(node, "开启调度")
    tab.confirm("开启调度")
    tab.shows(node, "可调度")


def test_both_languages_have_every_word(visit):
    english, chinese = visit().page.evaluate(SHAPES_OF_THE_LANGUAGES)
    assert chinese == english


def test_every_field_and_choice_of_a_spec_has_chinese_words(visit):
    fields, choices = visit().page.evaluate("""async () => {
        const { fields, default: { choices, reasons } } = await import("/static/text/zh.js");
        return [fields, Object.keys({ ...choices, ...reasons })];
    }""")
    described = OPTIONS | ROLL_FIELDS[RollKind.MAINTENANCE] | ROLL_FIELDS[RollKind.POLICY]
    given = {name: set(words) for name, words in fields.items()}
    assert given == {name: {"label", "help"} for name in (*described, "name")}
    assert set(choices) >= {each for field in described.values() for each in field.values}

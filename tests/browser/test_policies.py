"""Getting a stuck policy going again, and finding out why it has left nodes undone."""

import re
import time

from playwright.sync_api import expect

from tests.browser.held import closed_window, two_hours_to
from tests.browser.tab import button
from tests.support.maintenances import PLAIN, Roll
from tests.support.scene import EMPTY_DIR, until
from tests.support.servers import restart, sidecar_away
from webhook.kube import drainages, paths
from webhook.kube.client import STRATEGIC
from webhook.model import names
from webhook.model.meta import format_time
from webhook.model.roll_spec import RollKind

SIGNAL = f"condition {names.REBOOT_REQUIRED}=True"


def policy(scene, *signalling, **spec):
    for node in signalling:
        scene.set_conditions(node, **{names.REBOOT_REQUIRED: "True"})
    spec = {"when": [{"condition": names.REBOOT_REQUIRED}], "forSeconds": 0, **spec}
    return Roll(scene, kind=RollKind.POLICY, **spec)


def test_a_failed_node_is_skipped_and_the_policy_goes_on_and_the_record_says_why(
    scene, start_console, visit
):
    failing, later = scene.node(), scene.node()
    roll = policy(scene, failing, then="AwaitReboot", returnSeconds=2)
    idle = policy(scene, when=[{"label": "never=set"}])
    roll.node_is(failing, "Failed")
    roll.change(returnSeconds=None)
    scene.set_conditions(later, **{names.REBOOT_REQUIRED: "True"})
    tab = visit(view="policies")
    expect(tab.page.locator("tbody th > .name:visible")).to_have_text([roll.name, idle.name])
    button(tab.page, "Paused 1").click()
    tab.shows(roll.name, "Stuck")
    button(tab.page, "All 2").click()
    in_chinese = visit(view="policies", locale="zh-CN").row(roll.name)
    expect(in_chinese).to_contain_text(re.compile(f"{failing}.*未能恢复"))
    expect(in_chinese.get_by_text(f"{failing} has failed")).to_be_visible()

    tab.press(roll.name, "Skip")
    expect(tab.dialog).to_contain_text(f"{roll.name} goes on")
    expect(tab.dialog).to_contain_text("The node stays cordoned")
    tab.confirm("Skip")
    roll.node_is(later, "Drained")
    assert scene.is_cordoned(failing)

    auditor = visit(start_console("auditor"), view="policies")
    expect(auditor.row(roll.name).locator(".member b")).to_have_text([later, failing])
    auditor.press(roll.name, "Details")
    expect(auditor.member(failing)).to_contain_text("Still cordoned")
    expect(auditor.member(failing)).to_contain_text(re.compile("skipped on request.*by editor"))
    auditor.dialog.get_by_role("link", name="in History").click()
    expect(auditor.page.get_by_role("rowheader")).to_have_text(
        [later + roll.name, failing + roll.name]
    )
    auditor.page.get_by_role("searchbox").fill(f"rebootrequired {failing}")
    auditor.shows(failing, "Failed")
    expect(auditor.row(failing)).to_contain_text(re.compile(f"skipped on request.*{SIGNAL}"))
    auditor.press(failing, "Details")
    steps = auditor.region("Timeline").locator("strong")
    expect(steps).to_have_text(["Requested", "Started", "Drain finished", "Failed"])


def test_a_node_that_failed_under_continue_can_be_tried_again(scene, visit):
    node, _ = scene.node(), scene.node()
    [pod] = scene.deploy("slow", on=node)
    finalizers = {"metadata": {"finalizers": ["example.com/hold"]}}
    scene.admin.patch(scene.path("pods", pod.name), finalizers)
    roll = policy(scene, node, onFailure="Continue", drain=PLAIN | {"timeout": 2})
    roll.waits("Backoff", stuck=True)
    tab = visit(view="policies")
    expect(tab.row(roll.name)).to_contain_text("Stuck: Awaits another trynext try after")
    in_chinese = visit(view="policies", locale="zh-CN").row(roll.name)
    expect(in_chinese).to_contain_text(re.compile(f"超时.*{scene.name}/{pod.name}"))

    scene.admin.patch(scene.path("pods", pod.name), {"metadata": {"finalizers": None}})
    tab.press(roll.name, "Try again")
    expect(tab.dialog).to_contain_text(re.compile(f"unless the cause is gone.*{node}"))
    tab.confirm("Try again")
    roll.node_is(node, "Drained")
    tab.shows(roll.name, "Running")


def test_blocked_nodes_are_named_and_their_one_remedy_gets_the_policy_going(scene, visit):
    first, second, _ = (scene.node() for _ in range(3))
    scene.deploy("cache", on=first, volumes=EMPTY_DIR)
    scene.deploy("db", on=second, kind="StatefulSet")
    roll, tab = policy(scene, first, second, maxUnavailable=2), visit(view="policies")
    blocked = tab.row(roll.name).locator('[data-key="blocked"]')
    expect(blocked).to_contain_text(f"2 nodes cannot be drained{first} {second}")
    expect(blocked).to_contain_text(f"StatefulSet {scene.name}/db")
    expect(tab.row(roll.name)).to_contain_text("needs a person if it lasts past")
    expect(tab.row(roll.name)).not_to_contain_text("Stops if")
    in_chinese = visit(view="policies", locale="zh-CN").row(roll.name)
    expect(in_chinese).to_contain_text(re.compile(f"2 个节点无法排水.*{scene.name}/cache"))

    blocked.get_by_role("button", name=re.compile('scratch.* \\+ Accept "Downtime"')).click()
    expect(tab.region("Plan")).to_contain_text("Blocked: 0. Signalling and not blocked: 2")
    expect(tab.region("Plan")).to_contain_text('Set "Disposable volumes" to scratch')
    expect(tab.region("Plan")).not_to_contain_text("safely")
    expect(tab.region("Plan")).to_contain_text("acts with your rights")
    tab.confirm("Save changes")
    for node in (first, second):
        roll.node_is(node, "Drained")
    expect(blocked).to_have_count(0)
    tab.press(roll.name, "Details")
    expect(tab.region("Steering")).to_contain_text(re.compile("editor · .*accept=Downtime"))


def test_a_skipped_node_that_is_overdue_says_since_when_and_is_unskipped(scene, visit):
    node, _ = scene.node(), scene.node()
    roll, tab = policy(scene, node, skip=[node], overdueSeconds=1), visit(view="policies")
    expect(tab.row(roll.name)).to_contain_text(re.compile("Stuck: Overdue.*Signalling since"))
    tab.press(roll.name, "Unskip")
    expect(tab.member(node)).to_contain_text("Not blocked")
    skip = tab.dialog.get_by_label("Skip", exact=True)
    skip.fill("no-such-node")
    expect(tab.field("Skip")).to_contain_text("there is no node 'no-such-node'")
    skip.clear()
    tab.confirm("Save changes")
    roll.node_is(node, "Drained")
    tab.press(roll.name, "Details")
    expect(tab.region("Steering")).to_contain_text(re.compile(f"Unskipped.*editor · {node}"))


def test_the_breaker_is_given_in_nodes_and_a_stopped_sidecar_is_not_shown_as_watching(scene, visit):
    for _ in range(3):
        scene.node()
    roll, tab = policy(scene, when=[{"condition": "KernelDeadlock"}]), visit(view="policies")
    row, sidecars = tab.row(roll.name), scene.sandbox.sidecars
    expect(row).to_contain_text("Stops if a fault shows on more than 1 node")
    expect(row).to_contain_text("0 of 3 nodes signalling")
    sidecars[0].stop(gently=True)
    try:
        expect(tab.page.locator("#connection")).to_contain_text("Sidecar down")
        expect(tab.banners).to_contain_text("No sidecar is running")
        tab.shows(roll.name, "Halted")
        expect(row).not_to_contain_text("signalling")
    finally:
        restart(sidecars)
    tab.shows(roll.name, "Watching")
    expect(tab.page.locator("#connection")).to_contain_text("Live")


def test_a_missed_node_is_no_success_and_the_record_names_who_cancelled(scene, visit):
    missed, other = scene.node(), scene.node()
    roll = Roll(scene, nodeNames=[missed], window=closed_window())
    cancelled = Roll(scene, nodeNames=[other], window=closed_window())
    roll.waits("Window")
    scene.cordon(missed)
    cancelled.cancel()
    tab = visit(view="maintenances")
    tab.shows(roll.name, "Nodes missed")
    expect(button(tab.page, "Succeeded 0")).to_be_visible()
    tab.press(roll.name, "Details")
    expect(tab.member(missed)).to_contain_text("someone else cordoned it before its turn")
    tab.confirm("Close")
    tab.press(cancelled.name, "Details")
    expect(tab.region("Steering")).to_contain_text(re.compile("Cancelled.*editor"))


def test_a_skip_says_that_a_node_which_is_not_drained_is_uncordoned(scene, visit):
    node, _ = scene.node(), scene.node()
    [pod] = scene.deploy("slow", on=node)
    path = scene.path("pods", pod.name)
    scene.admin.patch(path, {"metadata": {"finalizers": ["example.com/hold"]}})
    scene.defer(scene.admin.patch, path, {"metadata": {"finalizers": None}})
    roll, tab = policy(scene, node, drain=PLAIN), visit(view="policies")
    roll.waits("Finalizer")
    roll.pause()
    tab.press(roll.name, "Details")
    button(tab.member(node), "Skip").click()
    expect(tab.dialog).to_contain_text(re.compile(f"it is uncordoned.*{roll.name} stays paused"))
    tab.confirm("Skip")
    until("the uncordon", lambda: not scene.is_cordoned(node))


def test_the_page_tells_why_the_last_window_left_a_node_until_that_is_done(scene, visit):
    node, _ = scene.node(), scene.node()
    scene.deploy("db", on=node, kind="StatefulSet")
    closed_at = int(time.time()) // 60 * 60
    since = format_time(closed_at - 3600)
    signal = {"type": "Unpatched", "status": "True", "lastTransitionTime": since}
    path = f"{paths.named(paths.NODES, node)}/status"
    scene.admin.patch(path, {"status": {"conditions": [signal]}}, STRATEGIC)
    roll = policy(scene, when=[{"condition": "Unpatched"}], window=two_hours_to(closed_at + 3600))
    roll.waits("NotSafe")
    assert roll.status()["checkpoint"]["windowCloses"] == closed_at + 3600
    # A window closes on the minute. To wait for none, this one is moved while no sidecar looks.
    with sidecar_away(scene.sandbox):
        roll.change(window=two_hours_to(closed_at))
        moved = {"status": {"checkpoint": {"windowCloses": closed_at}}}
        scene.admin.patch(f"{roll.path}/status", moved)
    tab = visit(view="policies")
    last = tab.row(roll.name).locator('[data-key="lastWindow"]')
    expect(last).to_contain_text(re.compile(f"The last window left 1 node still to do.*{node}"))
    expect(last).to_contain_text(re.compile(f"could not be drained.*StatefulSet {scene.name}/db"))
    last.get_by_text("What it waited for").click()
    expect(last.get_by_text(f"{node} is not safe to drain")).to_be_visible()
    in_chinese = visit(view="policies", locale="zh-CN").row(roll.name)
    expect(in_chinese).to_contain_text(re.compile("还有 1 个节点未处理.*当时有节点无法排水"))

    roll.change(window=None, drain={"accept": ["Downtime"]})
    roll.node_is(node, "Drained")
    scene.set_conditions(node, Unpatched="False")
    roll.release(node)
    roll.when("the record to go", lambda status: "lastWindow" not in status)
    expect(last).to_have_count(0)


def test_a_faulty_node_that_cannot_be_drained_yet_is_not_called_draining(scene, visit):
    node, _ = scene.node(), scene.node()
    [pod] = scene.deploy("db", on=node, kind="StatefulSet")
    roll, tab = policy(scene, node, then="StayCordoned"), visit(view="policies")
    expect(tab.row(roll.name).locator(".member")).to_contain_text(f"{node}Not draining yetCordoned")
    expect(tab.row(roll.name)).not_to_contain_text("Draining")
    in_chinese = visit(locale="zh-CN")
    expect(in_chinese.row(node)).to_contain_text(re.compile("不可调度.*尚未开始排水.*不安全"))
    in_chinese.press(node, "详情")
    cause = f"业务中断.*没有可用的副本.*{scene.name}/{pod.name}"
    expect(in_chinese.region("阻碍")).to_contain_text(re.compile(cause))

    tab.press(roll.name, "Details")
    button(tab.member(node), "Details").click()
    button(tab.dialog, f'Accept "Downtime" in {roll.name}').click()
    tab.confirm("Save changes")
    roll.node_is(node, "Done")


def test_in_chinese_a_node_says_that_it_was_called_off_and_not_that_it_is_not_back(scene, visit):
    node, _ = scene.node(), scene.node()
    roll = policy(scene, node, then="AwaitReboot")
    drainages.annotate(scene.editor, roll.node_is(node, "Drained")["drainage"], names.CANCEL)
    for view, name in (("policies", roll.name), ("history", node)):
        row = visit(view=view, locale="zh-CN").row(name)
        expect(row).to_contain_text("已被取消有人取消了该节点的排水")
        expect(row).not_to_contain_text("未能恢复")

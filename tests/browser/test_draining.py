"""Planning a drain, starting it, following it and undoing it."""

from playwright.sync_api import expect

from tests.browser.tab import button
from webhook.kube import paths
from webhook.sandbox import objects


def test_the_plan_shows_what_force_would_delete_before_the_drain_starts(scene, visit):
    node = scene.node()
    scene.pod("bare", node)
    tab = visit()
    tab.press(node, "Drain")
    plan = tab.region("Plan")
    expect(plan).to_contain_text("This drain would be abandoned")
    expect(tab.dialog.get_by_label("Pod selector")).to_be_hidden()
    tab.dialog.get_by_label("Force").check()
    expect(plan.get_by_role("row", name=f"{scene.name}/bare")).to_contain_text("Delete")
    expect(plan).to_contain_text("no controller will bring back")
    assert scene.get_pod("bare")
    assert not scene.is_cordoned(node)

    tab.dialog.get_by_label("Timeout").fill("600")
    button(tab.dialog, "Start drain").click()
    expect(tab.notices).to_contain_text(f"The drain of {node} has started")
    tab.shows(node, "Drained")
    expect(tab.row(node)).to_contain_text("1 of 1 removed")
    specs = [each["spec"] for each in scene.admin.items(paths.DRAINAGES)]
    assert {"nodeName": node, "force": True, "timeout": 600} in specs


def test_a_late_plan_never_stands_in_for_that_of_the_present_options(scene, visit):
    node = scene.node()
    scene.pod("bare", node)
    tab, held = visit(), []
    tab.page.route(
        "**/api/plan", lambda route: held.append(route) if not held else route.fallback()
    )
    with tab.page.expect_request("**/api/plan"):
        tab.press(node, "Drain")
    expect(button(tab.dialog, "Start drain")).to_be_disabled()
    tab.dialog.get_by_label("Force").check()
    expect(tab.region("Plan")).to_contain_text("can go ahead")

    with tab.page.expect_request_finished(lambda request: request.url.endswith("/api/plan")):
        held[0].continue_()
    with tab.page.expect_response("**/api/changes*"):  # the page has had its turn by then
        pass
    expect(tab.region("Plan")).to_contain_text("can go ahead")


def test_a_drain_can_start_when_no_plan_came_in_time(scene, visit):
    node, tab = scene.node(), visit()
    # What the console answers when the webhook runs out of time, which a test cannot arrange.
    tab.page.route("**/api/plan", lambda route: route.fulfill(json={"plan": None}))
    tab.press(node, "Drain")
    expect(tab.region("Plan")).to_contain_text("could not work out a plan in time")
    button(tab.dialog, "Start drain").click()
    tab.shows(node, "Drained")


def test_a_plan_of_many_long_names_fits_and_says_that_it_is_truncated(scene, visit):
    node = scene.node()
    scene.crowd(node)
    tab = visit()
    tab.press(node, "Drain")
    expect(tab.region("Plan").get_by_text("neither listed nor counted")).to_be_in_viewport()
    expect(tab.region("Plan").get_by_role("columnheader", name="Action")).to_be_visible()


def test_a_finding_of_downtime_offers_the_strategy_that_avoids_it(scene, visit):
    node, _ = scene.node(), scene.node()
    scene.deploy("web", on=node)
    counts, tab = scene.ready_counts("web"), visit()
    tab.press(node, "Drain")
    button(tab.region("Plan"), "Use Surge").click()
    expect(tab.dialog.get_by_label("Strategy")).to_have_value("Surge")
    expect(tab.region("Plan")).to_contain_text("Nothing stands in the way")
    button(tab.dialog, "Start drain").click()
    tab.shows(node, "Drained")
    assert min(counts) == 1


def test_a_refusal_is_shown_in_the_webhooks_own_words(scene, visit):
    node, tab = scene.node(), visit()
    tab.press(node, "Drain")
    expect(tab.region("Plan")).to_contain_text("Nothing stands in the way")
    scene.delete(paths.named(paths.NODES, node))
    tab.dialog.get_by_label("Timeout").fill("5m")
    expect(tab.region("Plan")).to_contain_text(f"there is no node '{node}'")
    expect(tab.dialog.get_by_label("Timeout")).to_have_value("5m")


def test_a_blocker_appears_with_its_remedy_and_clears(scene, visit):
    node, _ = scene.node(), scene.node()
    budget, tab = scene.held(node), visit()
    tab.shows(node, "Schedulable")
    scene.drain(node, reason="kernel upgrade")
    expect(tab.row(node)).to_contain_text("Stuck: Disruption budget")
    tab.press(node, "Details")
    expect(tab.region("Blockers")).to_contain_text("add replicas or relax the budget")
    expect(tab.region("Request")).to_contain_text("Requested byeditorReasonkernel upgrade")

    scene.delete(budget)
    steps = tab.region("Timeline").locator("strong")
    expect(steps).to_have_text(["Requested", "Started", "Succeeded"])
    expect(tab.region("Blockers")).to_have_count(0)
    expect(tab.region("Progress")).to_contain_text("1 of 1 removed")


def test_cancel_asks_first_and_then_scheduling_can_be_enabled(scene, visit):
    node = scene.node()
    scene.held(node)
    name, tab = scene.drain(node), visit()
    tab.shows(node, "Draining")
    tab.press(node, "Cancel drain")
    expect(tab.dialog).to_contain_text("Pods that have already moved do not come back")
    button(tab.dialog, "Keep draining").click()
    assert scene.status(name)["phase"] == "Running"

    tab.press(node, "Cancel drain")
    button(tab.dialog, "Cancel drain").click()
    tab.shows(node, "Cancelled")
    assert scene.is_cordoned(node)
    expect(tab.notices).to_contain_text(f"The drain of {node} is cancelled")
    tab.press(node, "Enable scheduling")
    tab.confirm("Enable scheduling")
    expect(tab.notices).to_contain_text(f"{node} takes pods again")
    tab.shows(node, "Schedulable")
    assert not scene.is_cordoned(node)


def test_a_drain_that_left_pods_behind_does_not_look_drained(scene, visit):
    node = scene.node()
    scene.pod("lost", node)
    objects.set_ready(scene.admin, node, False)
    scene.drain(node, force=True, gracePeriodSeconds=1)
    tab = visit()
    tab.shows(node, "Partly drained")
    tab.press(node, "Details")
    expect(tab.region("Pods left behind")).to_contain_text(f"{scene.name}/lost")


def test_a_remedy_that_is_a_list_fills_its_field_and_keeps_what_was_there(scene, visit):
    node, _ = scene.node(), scene.node()
    marks = {"karpenter.sh/do-not-disrupt": "true", "node.cce.io/drain-order": "first"}
    volumes = [{"name": name, "emptyDir": {}} for name in ("cache", "tmp")]
    scene.deploy("marked", on=node, annotations=marks, volumes=volumes)
    tab = visit()
    tab.press(node, "Drain")
    tab.dialog.get_by_text("More options").click()
    tab.dialog.get_by_label("Pods of Jobs").check()
    tab.dialog.get_by_label("Longest wait for them").fill("5m")  # such a pod never finishes
    button(tab.dialog, 'Set "Disposable volumes" to cache, tmp').click()
    button(tab.dialog, 'Set "Leave to finish" to Pods of Jobs, Protected pods').click()
    expect(tab.region("Plan").get_by_role("row", name="marked")).to_contain_text("Wait")
    expect(tab.region("Plan")).to_contain_text("Mistyped mark")
    expect(tab.dialog.get_by_label("Disposable volumes")).to_have_value("cache,tmp")
    expect(tab.dialog.get_by_label("Pods of Jobs")).to_be_checked()

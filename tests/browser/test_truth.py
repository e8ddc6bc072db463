"""What the page says is so."""

import pytest
from playwright.sync_api import expect

from tests.browser.tab import button
from tests.support.scene import until
from tests.support.servers import ROOT, restart
from webhook.kube import drainages, paths
from webhook.model import names


def test_an_old_drain_does_not_make_a_node_with_pods_look_drained(scene, visit):
    node = scene.node()
    first = scene.drain(node)
    scene.reaches(first, "Succeeded")
    scene.uncordon(first)
    scene.held(node)
    scene.cordon(node)
    second, tab = scene.drain(node), visit()
    scene.blocker(second, "DisruptionBudget")
    tab.shows(node, "Draining")
    scene.delete(paths.named(paths.DRAINAGES, second))
    tab.shows(node, "Cordoned")


def test_the_details_of_an_ended_drain_follow_its_node(scene, visit):
    node = scene.node()
    scene.drain(node)
    tab = visit()
    tab.press(node, "Details")
    expect(tab.region("Progress")).to_contain_text("node has been drained")
    scene.cordon(node, False)
    expect(tab.dialog).to_contain_text("It is now: Schedulable")
    expect(tab.region("Progress")).not_to_contain_text("node has been drained")
    scene.delete(paths.named(paths.NODES, node))
    expect(tab.dialog).to_contain_text("The node has been deleted")


def test_a_queued_drain_is_shown_and_a_cancel_says_whether_it_goes_too(scene, visit):
    node = scene.node()
    scene.held(node)
    running, queued, tab = scene.drain(node), scene.drain(node, reason="next"), visit()
    expect(tab.row(node)).to_contain_text("1 more queued")
    tab.press(node, "Cancel drain")
    expect(tab.dialog).to_contain_text(f"{queued}Queued · editor · next")
    tab.dialog.get_by_label("Also cancel").uncheck()
    expect(tab.dialog).to_contain_text(f"will still empty {node}")
    expect(tab.dialog).not_to_contain_text("Evictions stop")
    tab.dialog.get_by_label("Also cancel").check()
    tab.confirm("Cancel drain")
    tab.shows(node, "Cancelled")
    scene.reaches(running, "Cancelled")
    assert [each["type"] for each in scene.reaches(queued, "Cancelled")["conditions"]] == [
        "Cancelled"
    ]


def test_a_cancel_that_comes_too_late_tells_of_the_drain_that_has_taken_over(scene, visit):
    node = scene.node()
    scene.held(node)
    first, _, tab = scene.drain(node), scene.drain(node), visit()
    expect(tab.row(node)).to_contain_text("1 more queued")
    tab.press(node, "Cancel drain")
    drainages.annotate(scene.client("editor"), first, names.CANCEL)
    expect(tab.dialog).to_contain_text("another drain of this node goes on")
    expect(tab.dialog).not_to_contain_text("Evictions stop")


def test_a_write_whose_reply_is_lost_is_reported_as_what_it_was(scene, visit):
    node = scene.node()
    scene.held(node)
    tab = visit()
    tab.page.clock.install()
    tab.expect_failed_requests("net::ERR_")

    def lose_reply(route):
        route.fetch()
        route.abort()

    tab.page.route("**/v1/drainages", lose_reply)
    tab.press(node, "Drain")
    tab.confirm("Start drain")
    expect(tab.notices).to_contain_text(f"The drain of {node} has started")

    tab.page.route("**/cancel", lambda route: route.abort())
    tab.press(node, "Cancel drain")
    tab.confirm("Cancel drain")
    expect(tab.dialog).to_contain_text("No clear answer came")
    tab.skip_ahead(tab.dialog.get_by_text("Not cancelled: the drain goes on").is_visible)
    expect(tab.dialog).to_contain_text(f"kubectl uncordon {node}")
    tab.page.route("**/cancel", lose_reply)
    tab.confirm("Cancel drain")
    expect(tab.notices).to_contain_text(f"The drain of {node} is cancelled")
    expect(tab.dialog).to_have_count(0)


def test_open_details_never_pass_to_a_namesake(scene, visit):
    node, other = scene.node(), scene.node()
    scene.drain(node, scene.name)
    tab = visit()
    tab.press(node, "Details")
    scene.delete(paths.named(paths.DRAINAGES, scene.name))
    scene.drain(other, scene.name, reason="the other's")
    tab.shows(other, "Drained")
    expect(tab.dialog.locator(".body")).to_have_text("This Drainage has been deleted.")


def test_a_cancel_that_the_sidecar_does_not_answer_says_so(scene, visit):
    node, sidecars = scene.node(), scene.sandbox.sidecars
    scene.held(node)
    scene.reaches(scene.drain(node), "Running")
    tab = visit()
    tab.page.clock.install()
    sidecars[0].stop(gently=True)
    try:
        tab.press(node, "Cancel drain")
        tab.confirm("Cancel drain")
        expect(button(tab.row(node), "Cancelling…")).to_be_disabled()
        tab.skip_ahead(tab.row(node).get_by_text("the sidecar has not answered").is_visible)
        expect(tab.notices).to_contain_text("takes effect when it is back")

        # With its own link down, the page cannot know.
        tab.expect_failed_requests("net::ERR_")
        tab.page.route("**/api/changes*", lambda route: route.abort())
        expect(tab.banners).to_contain_text("does not answer")
        tab.page.clock.fast_forward(10_000)
        expect(tab.page.locator("body")).not_to_contain_text("sidecar")
        tab.page.unroute("**/api/changes*")
    finally:
        restart(sidecars)
    expect(tab.notices).to_contain_text(f"The drain of {node} is cancelled")


@pytest.fixture
def without_surge(scene):
    overlay = ROOT / "manifests/surge"
    scene.sandbox.kubectl("delete", "-k", overlay)
    yield
    scene.sandbox.kubectl("apply", "-k", overlay)
    until("the grant", lambda: scene.plan(scene.nodes[0], strategy="Surge"))


@pytest.mark.usefixtures("without_surge")
def test_surge_is_not_offered_where_it_would_be_refused(scene, visit):
    node, _ = scene.node(), scene.node()
    scene.deploy("web", on=node)
    tab = visit()
    tab.press(node, "Drain")
    expect(tab.region("Plan")).to_contain_text("would have no Ready replica")
    expect(button(tab.dialog, "Use Surge")).to_have_count(0)
    tab.dialog.get_by_text("More options").click()
    strategy = tab.dialog.get_by_label("Strategy")
    strategy.select_option("Surge")
    expect(strategy.locator("..")).to_contain_text("This cluster cannot use Surge")
    expect(button(tab.dialog, "Start drain")).to_be_disabled()


def test_a_dropped_plan_is_asked_for_again_and_nothing_starts_without_it(scene, visit):
    node, tab = scene.node(), visit()
    tab.expect_failed_requests("net::ERR_")
    held = tab.hold("**/api/plan")
    tab.press(node, "Drain")
    tab.until(lambda: held)
    held[0].abort()
    expect(tab.region("Plan")).to_contain_text("Trying again")
    tab.until(lambda: len(held) == 2)
    expect(button(tab.dialog, "Start drain")).to_be_disabled()
    held[1].continue_()
    expect(button(tab.dialog, "Start drain")).to_be_enabled()


def test_an_old_blocker_is_told_once_as_the_past_and_an_idle_uncordon_as_what_it_was(scene, visit):
    node = scene.node()
    scene.held(node)
    name = scene.drain(node, timeout=2)
    scene.fails(name, "Timeout")
    scene.cordon(node, False)
    scene.uncordon(name)
    tab = visit(view="history")
    expect(tab.row(node)).to_contain_text("Uncordon requested by: editor (Already schedulable)")
    tab.press(node, "Details")
    expect(tab.region("What held it at the time")).to_contain_text("PodDisruptionBudget")
    said = tab.dialog.inner_text()
    assert (said.count(f"Budget {scene.name}/held"), said.count("Stuck")) == (1, 0), said
    assert "Uncordoned by" not in said

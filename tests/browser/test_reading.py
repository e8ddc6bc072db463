"""What the plan and the details tell of pods."""

from playwright.sync_api import expect

from tests.browser.tab import button
from tests.support.scene import EMPTY_DIR


def test_the_plan_says_whether_it_is_safe_where_pods_go_and_whose_data_is_lost(scene, visit):
    node, spare = scene.node(), scene.node()
    scene.deploy("web", on=node)
    scene.deploy("cache", on=node, volumes=EMPTY_DIR)
    tab = visit()
    tab.press(node, "Drain")
    plan = tab.region("Plan")
    button(plan, 'Turn on "Delete emptyDir data"').click()
    expect(plan.get_by_role("row", name="cache")).to_contain_text("Loses data")
    expect(plan.get_by_role("row", name="web")).not_to_contain_text("Loses data")
    expect(plan.get_by_role("row", name="web")).to_contain_text(spare)
    expect(plan.get_by_role("status")).to_contain_text("Not safe")

    tab.dialog.get_by_label("If the plan is not safe").select_option("Refuse")
    expect(plan).to_contain_text("This cannot start")
    expect(button(tab.dialog, "Start drain")).to_be_disabled()
    button(plan, "Use Surge").first.click()
    expect(plan.get_by_text("Safe", exact=True)).to_be_visible()
    expect(button(tab.dialog, "Start drain")).to_be_enabled()


def test_each_cause_leads_with_its_count_and_a_cut_list_says_so(scene, visit):
    node = scene.node()
    scene.defer(scene.clear_away)
    for app, replicas in (("api", 54), ("web", 3)):
        scene.deploy(app, replicas)
        scene.budget(app, minAvailable=replicas)
    scene.drain(node)
    tab = visit()
    expect(tab.row(node)).to_contain_text("Disruption budget · 57 pods")
    tab.press(node, "Details")
    causes = tab.region("Blockers").get_by_role("listitem")
    expect(causes).to_contain_text(["54 pods", "3 pods"])
    expect(causes.last.get_by_text(f"Budget {scene.name}/web")).to_be_in_viewport()
    causes.first.get_by_text("Show 47 of the 54").click()
    expect(causes.first.get_by_text("7 not listed")).to_be_visible()


def test_a_blockers_remedy_plans_the_drain_again_with_that_change(scene, visit):
    node = scene.node()
    scene.pod("bare", node)
    scene.fails(scene.drain(node, reason="kernel", timeout=300), "Abandoned")
    tab = visit()
    tab.press(node, "Details")
    button(tab.region("Blockers"), 'Turn on "Force", and plan again').click()
    expect(tab.region("Plan").get_by_role("row", name="bare")).to_contain_text("Delete")
    expect(tab.dialog.get_by_label("Reason")).to_have_value("kernel")
    expect(tab.dialog.get_by_label("Timeout")).to_have_value("300")
    assert scene.get_pod("bare")


def test_the_evicted_pods_are_fetched_for_the_details_alone(scene, console, visit):
    node, _ = scene.node(), scene.node()
    [web] = scene.deploy("web", on=node)
    budget = scene.held(node)
    scene.drain(node)
    tab = visit()
    tab.press(node, "Details")
    evicted = tab.region("Evicted pods").locator("tbody tr")
    expect(evicted).to_contain_text([f"{scene.name}/{web.name}"])
    scene.delete(budget)
    expect(evicted).to_contain_text(["Deployment/web", "Deployment/held"])
    tab.shows(node, "Drained")
    assert web.name not in console.request("GET", "/api/changes").data.decode()

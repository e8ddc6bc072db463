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
    expect(plan).to_contain_text("you chose to refuse")
    expect(button(tab.dialog, "Start drain")).to_be_disabled()
    button(plan, "Use Surge").first.click()
    expect(plan.get_by_text("Safe", exact=True)).to_be_visible()
    expect(button(tab.dialog, "Start drain")).to_be_enabled()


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

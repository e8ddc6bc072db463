"""What the webhook makes of a Maintenance, and of the Drainages that claim to be one's."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.support.maintenances import PLAIN, Roll, submit
from tests.support.scene import refusal, until
from tests.support.servers import restart_for
from webhook.kube import admitted, drainages, paths, rolls
from webhook.kube.client import JSON_PATCH
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.names import MAINTENANCE, MAINTENANCE_UID, PAUSED, REQUESTER
from webhook.model.roll_spec import RollKind

WRITE = {"apiGroups": [names.GROUP], "resources": ["maintenances"], "verbs": ["create", "patch"]}
LARGE = [{"name": "app", "image": "app", "resources": {"requests": {"cpu": "20"}}}]


def refused(scene, client=None, **spec):
    return refusal(submit, client or scene.editor, spec, scene.name)


def test_bad_input_gets_every_cause_and_creates_nothing(scene, node):
    first = Roll(scene)
    error = refused(
        scene,
        nodeNames=[node, f"{node}x"],
        maxUnavailable=0,
        topologyKey="rack",
        window={
            "days": ["Sat", "Sunn"],
            "start": "25:00",
            "end": "5:00",
            "timeZone": "europe/berlin",
        },
        then="awaitReboot",
        drain={"podSelector": "app=web", "timeout": "5m", "forse": True},
    )
    assert {each.field: each.message.split("; ")[-1] for each in error.field_causes} == {
        "spec.nodeNames": "wait for it, cancel it, or leave those nodes out",
        "spec.topologyKey": "label them, or use another key",
        "spec.window.days": "write each of them as Mon, Tue and so on",
        "spec.window.start": "write it as 01:00 or 23:30",
        "spec.window.timeZone": "did you mean Europe/Berlin?",
        "spec.maxUnavailable": "write a number from 1, or a percentage from 1% to 100%",
        "spec.then": "write AwaitRelease, AwaitReboot, Reboot or StayCordoned",
        "spec.drain.podSelector": "leave it out",
        "spec.drain.forse": "see `kubectl explain drainage.spec`",
        "spec.drain.timeout": "write whole seconds below 2147483648, such as "
        "300, or 0 for no limit",
    }
    assert error.causes["NodeNotFound"].endswith(f"did you mean {node}?")
    assert first.name in error.causes["Overlap"]
    assert scene.admin.find(paths.named(paths.MAINTENANCES, scene.name)) is None


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({}, "NoNodes"),
        ({"nodeSelector": "pool=none"}, "NoNodes"),
        ({"nodeSelector": "pool in web"}, "InvalidSelector"),
        ({"nodeSelector": "kubernetes.io/hostname=system", "nodeNames": ["other"]}, "NodesChanged"),
        ({"nodeNames": [f"n{number}" for number in range(1001)]}, "TooManyNodes"),
    ],
)
def test_a_pool_that_is_not_one_is_refused(scene, spec, reason):
    assert list(refused(scene, **spec).causes) == [reason]


def test_a_field_of_the_wrong_type_gets_a_hint(scene):
    spec = {"nodeNames": "a,b", "window": {"start": 1320}}
    body = {"apiVersion": names.API_VERSION, "kind": "Maintenance", "spec": spec}
    reply = scene.editor.send("POST", paths.MAINTENANCES, json.dumps(body).encode())
    assert reply.status == 422
    assert "write a list of names" in reply.headers["Warning"]
    assert "with times in quotes" in reply.headers["Warning"]


def test_one_who_may_not_drain_every_node_is_told_that_alone(scene, node):
    other = scene.node()
    drain = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["drain"], "resourceNames": [node]}
    team = scene.client(scene.user("team", [WRITE, drain]))
    for spec in (
        {"nodeSelector": f"scene={scene.name}"},
        {"nodeNames": [node, "none"]},
        {"nodeSelector": "x=y"},
    ):
        error = refused(scene, team, maxUnavailable=0, **spec)
        assert (error.code, list(error.causes), other in error.message) == (
            403,
            ["Forbidden"],
            False,
        )
    Roll(scene, team, nodeNames=[node])
    theirs = Roll(scene, nodeNames=[other])
    for steer in (rolls.pause, rolls.resume, rolls.cancel):
        assert refusal(steer, team, theirs.seen).code == 403


def test_the_nodes_and_the_requester_cannot_change_and_the_file_applies_again(sandbox, scene, node):
    spec = {"nodeSelector": f"scene={scene.name}", "drain": {"reason": "a\x1bb"}}
    kind = {
        "apiVersion": names.API_VERSION,
        "kind": "Maintenance",
        "metadata": {"name": scene.name},
    }
    path = paths.named(paths.MAINTENANCES, scene.name)
    for verb in ("apply", "apply", "replace"):
        sandbox.kubectl(verb, "-f-", user="editor", stdin=json.dumps({**kind, "spec": spec}))
    scene.defer(scene.delete, path)
    stored = scene.admin.get(path)["spec"]
    assert (stored["nodeNames"], stored["drain"]["reason"]) == ([node], "a\ufffdb")
    for patch, words in (
        ({"spec": {"nodeNames": ["system"]}}, "cancel this Maintenance and create another"),
        (
            {"metadata": {"annotations": {REQUESTER: '{"groups": ["system:masters"]}'}}},
            "webhook alone",
        ),
        ({"metadata": {"annotations": {PAUSED: "yes"}}}, '"true" or "false"'),
    ):
        assert words in refusal(scene.editor.patch, path, patch).message


def test_the_service_account_may_create_only_what_a_maintenance_awaits(scene, node):
    later, roll, product = scene.node(), Roll(scene), scene.client("product")
    roll.node_is(node, "Drained")
    link = {"labels": {MAINTENANCE_UID: roll.seen.uid}, "annotations": {MAINTENANCE: roll.name}}
    kind = {
        "apiVersion": names.API_VERSION,
        "kind": "Drainage",
        "metadata": {**link, "name": scene.name},
    }
    asked = roll.seen.spec.handed_down
    for spec in ({**asked, "nodeName": "system"}, {**asked, "nodeName": later, "force": True}):
        error = refusal(product.post, paths.DRAINAGES, {**kind, "spec": spec})
        assert list(error.causes) == ["NoMaintenance"]
    assert refusal(drainages.create, product, {"nodeName": later}).code == 403
    forged = refusal(scene.editor.post, paths.DRAINAGES, {**kind, "spec": {"nodeName": later}})
    assert list(forged.causes) == ["RecordedMaintenance"]


def test_of_maintenances_that_are_created_at_once_only_one_gets_the_node(scene, node):
    def create(_):
        try:
            return Roll(scene)
        except ApiError as error:
            assert list(error.causes) == ["Overlap"]  # noqa: PT017

    with ThreadPoolExecutor(4) as pool:
        made = list(filter(None, pool.map(create, range(4))))
    phases = [roll.when("an answer", lambda status: "phase" in status)["phase"] for roll in made]
    assert sorted(phases) == ["Failed"] * (len(made) - 1) + ["Running"]


def test_the_plan_counts_the_pods_of_earlier_nodes(scene):
    pool = [scene.node() for _ in range(3)]
    scene.deploy("big", 4, containers=LARGE)  # three fit on a node
    quarantined = scene.node(unschedulable=True)

    def plan(**spec):
        return admitted.plan_in(submit(scene.editor, {**spec, "drain": PLAIN}, dry_run=True))

    rolling = until(
        "a safe roll", lambda: (p := plan(nodeSelector=f"scene={scene.name}"))["safe"] and p
    )
    assert (rolling["order"], rolling["planned"]) == (pool, 3)
    assert rolling["skipped"] == [{"node": quarantined, "message": "it was cordoned at the start"}]
    retiring = plan(nodeNames=pool[:2], then="StayCordoned")
    assert [each["safe"] for each in retiring["nodes"]] == [True, False]
    assert "NoRoom" in [each["reason"] for each in retiring["nodes"][1]["findings"]]
    error = refused(scene, nodeNames=pool[:2], then="StayCordoned", drain={"strategy": "Parallel"})
    assert pool[1] in error.causes["NotSafe"]
    assert scene.evictions() == []


def test_no_roll_starts_that_could_not_end_or_would_skip_every_node(scene, node):
    cordoned, bare = scene.node(unschedulable=True), scene.node()
    scene.held(node)
    scene.pod("bare", bare)
    for name, reason in ((node, "Blocked"), (bare, "Abandoned"), (cordoned, "AllSkipped")):
        assert list(refused(scene, nodeNames=[name], drain=PLAIN).causes) == [reason]


def test_a_change_needs_the_plan_of_a_create_unless_it_adds_no_harm(scene):
    pool = [scene.node() for _ in range(3)]
    scene.deploy("web", 2, on=pool[1])
    roll = Roll(scene, drain={"strategy": "Rolling"})
    roll.node_is(pool[0], "Drained")
    changed = refusal(roll.change, maxUnavailable="100%")
    assert "web" in changed.message
    assert set(changed.causes) <= {"NotSafe", "Blocked"}
    planned = rolls.change(scene.editor, roll.seen, {"maxUnavailable": "100%"}, dry_run=True)
    assert not admitted.plan_in(planned)["safe"]
    assert roll.read().generation == 1

    # The node that is out gives its room back, so two at once are safe.
    roll.pause()
    roll.change(maxUnavailable=2)

    scene.pod("bare", pool[2])  # which makes the plan unsafe from now on
    roll.change(maxUnavailable=1, soakSeconds=5, drain={"deleteScratchData": False})
    roll.change(drain={"accept": ["Downtime"], "strategy": "Surge"})
    assert list(refusal(roll.change, drain={"strategy": "Parallel"}).causes) == ["Abandoned"]
    roll.skip(pool[2])
    roll.change(drain={"strategy": "Parallel"})
    error = refusal(rolls.unskip, scene.editor, roll.read(), [pool[2]])
    assert list(error.causes) == ["Abandoned"]
    assert [each for each in pool if scene.is_cordoned(each)] == [pool[0]]


def apply_policy(scene, dry_run, **spec):
    """Returns the policy as it was admitted, and the warnings."""
    warnings, spec = [], {"nodeSelector": f"scene={scene.name}", **spec}
    options = {"kind": RollKind.POLICY, "dry_run": dry_run, "warn": warnings.append}
    made = submit(scene.editor, spec, **options)
    if not dry_run:
        scene.defer(
            scene.delete, paths.named(paths.rolls(RollKind.POLICY), made["metadata"]["name"])
        )
    return made, warnings


def test_a_policy_says_which_nodes_it_could_not_drain_and_one_remedy_lifts_them(scene):
    pool = [scene.node(labels={"patch": "due"}) for _ in range(4)]
    for node, volume in zip(pool[:2], ("cache", "work"), strict=True):
        mounts = [{"name": volume, "mountPath": "/data"}]
        containers = [{"name": "app", "image": "app", "volumeMounts": mounts}]
        volumes = [{"name": volume, "emptyDir": {}}]
        scene.deploy(volume, on=node, containers=containers, volumes=volumes)
    scene.pod("bare", pool[2])
    spec = {"when": [{"label": "patch=due"}], "maxMatching": "100%", "forSeconds": 3600}

    made, warnings = apply_policy(scene, True, **spec)
    plan = admitted.plan_in(made)
    assert warnings[:2] == [
        f"1 of its 4 nodes signals and can be drained: {pool[3]}",
        f"3 of its 4 nodes could not be drained under these settings: {', '.join(pool[:3])}",
    ]
    assert sorted(each["nodeCount"] for each in plan["causes"]) == [1, 2]
    assert [each["node"] for each in plan["nodes"] if "blockedBy" in each] == pool[:3]
    assert apply_policy(scene, False, **spec)[1] == warnings[1:]

    assert "if the data in those volumes may be lost" in warnings[-1]
    drain = yaml.safe_load("{" + warnings[-1].partition("under spec.drain, set ")[2] + "}")
    assert drain == {each["field"]: each["value"] for each in plan["remedies"]}
    assert apply_policy(scene, True, **spec, drain=drain)[1] == [
        f"4 of its 4 nodes signal and can be drained: {', '.join(pool[:3])} and 1 more"
    ]


def test_a_policy_is_warned_of_a_condition_and_a_skip_that_name_nothing(scene, node):
    when = [{"condition": each} for each in ("kerneldeadlock", "RebootRequired", "Ready")]
    when[2]["status"] = "Unknown"
    warnings = apply_policy(scene, False, when=when, skip=[f"{node}x"])[1]
    assert [each.rpartition("; ")[2] for each in warnings] == [
        "did you mean KernelDeadlock?",
        "check that drainage-agent runs on them",
        f"did you mean {node}?",
    ]


def test_a_fault_that_a_stored_policy_has_already_does_not_keep_it_from_being_steered(scene, node):
    faulty = {
        "awaitCommand": True,
        "holdWhile": [" "],
        "window": {"start": "10pm", "end": "07:00:00", "timeZone": "localtime"},
    }
    spec = {"nodeSelector": f"scene={scene.name}", "when": [{"taint": "none"}]}
    error = refusal(submit, scene.editor, {**spec, **faulty}, kind=RollKind.POLICY)
    assert sorted(each.field for each in error.field_causes) == [
        "spec.awaitCommand",
        "spec.holdWhile",
        "spec.window.timeZone",
    ]

    # As an earlier version stored it.
    policy = Roll(scene, kind=RollKind.POLICY, **spec)
    validating = f"{paths.ADMISSION}/validatingwebhookconfigurations/drainage"

    def select(selector):
        patch = {"op": "add", "path": "/webhooks/0/objectSelector", "value": selector}
        scene.admin.patch(validating, [patch], JSON_PATCH)

    def passes(change, dry_run=False):
        with contextlib.suppress(ApiError):
            return rolls.change(scene.editor, policy.seen, change, dry_run=dry_run)

    scene.defer(select, {})
    select({"matchLabels": {"no": "object"}})
    until("validation to be away", lambda: passes({"awaitCommand": True, "holdWhile": [" "]}))
    select({})
    until("validation to be back", lambda: not passes({"maxUnavailable": 0}, dry_run=True))

    policy.pause()
    policy.skip(node)
    policy.change(holdWhile=None)
    policy.resume()
    policy.change(awaitCommand=None)
    assert list(refusal(policy.change, awaitCommand=True).causes) == ["InvalidValue"]


@pytest.mark.parametrize("kind", RollKind)
def test_an_edit_is_planned_once_however_often_the_status_changes_meanwhile(
    sandbox, scene, node, proxy, kind
):
    """Each write of the status makes the API server start the edit over, with its admission."""
    scene.node()
    closed = {"days": ["Mon"], "start": "03:07", "end": "03:08"}
    signals = {"when": [{"label": "due"}]} if kind is RollKind.POLICY else {}
    roll = Roll(scene, kind=kind, window=closed, **signals)
    roll.when("a status", bool)
    restart_for(scene, sandbox.webhooks, through=proxy)
    plans = []

    def write_status_during_a_plan(method, path):
        if "spec.nodeName" in path and node in path:
            plans.append(path)
            scene.admin.patch(f"{roll.path}/status", {"status": {"message": str(len(plans))}})

    proxy.fault = write_status_during_a_plan
    scene.editor.patch(roll.path, {"spec": {"maxUnavailable": 2}})
    assert (roll.read().spec.max_unavailable.number, len(plans)) == (2, 1)

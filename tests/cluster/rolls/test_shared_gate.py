"""The gate under several owners at once, and when its reads or the sidecar's writes go wrong."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.maintenances import PLAIN, Roll
from tests.support.scene import EMPTY_DIR, until
from tests.support.servers import restart_for
from webhook.kube import drainages, rolls
from webhook.kube.cluster import Cluster
from webhook.model.roll_spec import RollKind
from webhook.policy.gate.inputs import RollQueue
from webhook.policy.gate.inspection import Inspection
from webhook.sandbox import objects
from webhook.sidecar.gate_controller import GateController
from webhook.sidecar.prometheus import Prometheus

TASK = ("example.com/v1", "Task")
DUE = {"kind": RollKind.POLICY, "when": [{"label": "due"}], "forSeconds": 0}


def role(name):
    return {f"node-role.kubernetes.io/{name}": "true"}


def outage(scene, drainage):
    return scene.status(drainage).get("outage", {})


def reasons(scene, drainage):
    return [each["reason"] for each in outage(scene, drainage).get("waitingFor", ())]


class QueryServer(ThreadingHTTPServer):
    """Answers each query with `reply`, as the servers with Prometheus's API word it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Answerer)
        self.url, self.tenants = f"http://127.0.0.1:{self.server_port}", []
        self.reply, self.speaks = {}, threading.Event()
        self.speaks.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client may have given up on a silent server."""


class _Answerer(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.tenants.append(self.headers["X-Scope-OrgID"])
        self.server.speaks.wait()
        self.send_response(200)
        self.end_headers()
        empty = {"status": "success", "data": {"resultType": "vector", "result": []}}
        self.wfile.write(json.dumps(empty | self.server.reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def queries():
    with QueryServer() as server:
        yield server
        server.speaks.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("reply", "holds"),
    [
        ({"isPartial": False}, False),
        ({"isPartial": True}, True),
        ({"warnings": ["PromQL info: metric might not be a counter"]}, False),
        ({"warnings": ["PromQL info: a note", "receive series from store: unavailable"]}, True),
    ],
)
def test_an_empty_answer_holds_only_if_it_may_be_incomplete(queries, reply, holds):
    queries.reply = reply
    assert bool(Prometheus(queries.url, None, None, "team-a").held(0, "up")) == holds
    assert queries.tenants == ["team-a"]


def test_peoples_drainages_take_one_control_plane_node_at_a_time(scene):
    pool = [scene.node(labels=role("control-plane")) for _ in range(3)]
    scene.defer(scene.clear_away)
    created = [scene.drain(node, then="AwaitReboot") for node in pool]
    for number, node in enumerate(pool):
        waiting = [["Reboot"], *[["Quorum"]] * (2 - number)]
        until("its turn", lambda n=number, w=waiting: [reasons(scene, d) for d in created[n:]] == w)
        assert [each for each in pool if scene.is_cordoned(each)] == [node]
        objects.boot(scene.admin, node)


def test_k3s_servers_go_one_at_a_time_and_only_while_the_others_vote(scene):
    first, second, third = pool = [scene.node(labels=role("etcd")) for _ in range(3)]
    scene.defer(scene.clear_away)
    for node in pool:
        scene.set_conditions(node, EtcdIsVoter="True")
    # The third stays out of the roll. Once it alone does not vote, the roll would rightly take it.
    roll = Roll(scene, nodeNames=[first, second], maxUnavailable=2, then="AwaitReboot", drain=PLAIN)
    roll.waits("Quorum", roll.node_is(first, "Drained")["drainage"], node=second)
    scene.set_conditions(first, EtcdIsVoter="False")
    objects.boot(scene.admin, first)
    assert "EtcdIsVoter" in roll.waits("Condition", first)["message"]
    scene.set_conditions(third, EtcdIsVoter="False")
    scene.set_conditions(first, EtcdIsVoter="True")
    assert "EtcdIsVoter" in roll.waits("Quorum", third, node=second)["message"]
    assert roll.taken() == [first]


def test_three_policies_on_one_pool_have_one_node_out_between_them(scene):
    pool = [scene.node() for _ in range(3)]
    policies = [
        Roll(scene, **{**DUE, "when": [{"label": f"kubernetes.io/hostname={node}"}]}, drain=PLAIN)
        for node in pool
    ]
    states = scene.states("/api/v1/nodes")
    for done in range(3):
        node = until("a node", lambda: next((n for n in pool if scene.is_cordoned(n)), None))
        at_work = policies.pop(pool.index(node))
        for other in policies:
            other.waits("Unavailable", node)
        assert [other.drainages() for other in policies] == [[]] * (2 - done)
        at_work.release(node)
        pool.remove(node)
    cordoned = set()
    for each in (each for each in states if each["metadata"]["name"] in scene.nodes):
        is_out = each["spec"].get("unschedulable")
        (cordoned.add if is_out else cordoned.discard)(each["metadata"]["name"])
        assert len(cordoned) <= 1


def test_a_node_that_a_drainage_holds_is_not_excused_as_out_from_the_start(scene, node):
    other, drainage = scene.node(), scene.drain(node)
    scene.reaches(drainage, "Succeeded")
    roll = Roll(scene)
    roll.waits("Unavailable", node)
    roll.skip(node)
    roll.node_is(other, "Drained")


@pytest.mark.parametrize("cause", ["Held", "Quorum"])
def test_a_policy_whose_status_writes_have_failed_goes_by_what_is_so_now(
    sandbox, scene, proxy, queries, cause
):
    restart_for(scene, sandbox.sidecars, f"--prometheus-url={queries.url}", through=proxy)
    node, other = (scene.node(labels=role("control-plane")) for _ in range(2))
    scene.defer(scene.clear_away)
    policy = Roll(scene, **DUE, holdWhile=["up"], maxUnavailable=2, drain=PLAIN)
    policy.says("no node is due")
    refused = []

    def refuse_status(method, path):
        return "maintenancepolicies/" in path and not refused.append(path) and "503"

    proxy.fault = refuse_status
    scene.admin.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": {"due": "yes"}}})
    until("several writes to fail", lambda: len(refused) >= 5)
    if cause == "Held":
        queries.reply = {"data": {"result": [{"metric": {}}]}}
    else:
        objects.set_ready(scene.admin, other, False)
    before = len(refused)
    until("more to fail", lambda: len(refused) > before)
    proxy.heal()
    policy.waits(cause)
    assert policy.drainages() == []


def test_a_silent_prometheus_and_an_unreadable_node_delay_nobody_else(
    sandbox, scene, proxy, queries
):
    restart_for(scene, sandbox.sidecars, f"--prometheus-url={queries.url}", through=proxy)
    held, unreadable, next_one, urgent = (
        scene.node(labels={"due": "yes"}),
        *(scene.node() for _ in range(3)),
    )
    queries.speaks.clear()
    Roll(scene, **DUE, holdWhile=["up"] * 16, maxUnavailable=4)
    until("a query", lambda: queries.tenants)
    scene.reaches(scene.drain(urgent, onHarm="Refuse", timeout=20), "Succeeded")
    proxy.fault = lambda method, path: "500" if f"nodeName%3D{unreadable}" in path else None
    roll = Roll(scene, nodeNames=[unreadable, next_one])
    roll.release(next_one)
    assert unreadable in roll.waits("Error", unreadable, node=unreadable)["message"]
    proxy.heal()
    roll.release(unreadable)
    assert not scene.is_cordoned(held)


def test_unsafe_nodes_are_grouped_and_a_flapping_node_has_none_inspected_anew(scene):
    scene.defer(scene.clear_away)
    unsafe = [scene.node(labels={"due": "yes"}) for _ in range(12)]
    safe, flapping = scene.node(labels={"due": "yes"}), scene.node()
    for node in unsafe:
        scene.pod(f"on-{node}", node, TASK, volumes=EMPTY_DIR, restartPolicy="Never", wait=False)
    policy, is_up = (
        Roll(scene, **DUE, maxMatching="100%", nodeSelector=f"scene={scene.name},due"),
        [True],
    )

    def flap_and_look():
        is_up[0] = not is_up[0]
        objects.set_ready(scene.admin, flapping, is_up[0])
        return policy.states().get(safe) == "Drained"

    until("the safe node", flap_and_look)
    policy.release(safe)
    status = policy.when("the stall", lambda s: policy.conditions(s) == ["Stalled"])
    assert [w["message"].split(" (")[0] for w in status["waitingFor"] if "stuck" in w] == [
        "12 nodes"
    ]
    assert (status["conditions"][0]["reason"], status["blocked"]["nodes"]) == (
        "NodesBlocked",
        unsafe,
    )
    remedy = {each["field"]: each["value"] for each in status["blocked"]["remedies"]}
    assert (remedy["disposableVolumes"], "[scratch]" in status["message"]) == (["scratch"], True)
    policy.change(drain=remedy)
    policy.node_is(unsafe[0], "Drained")
    policy.when("it to be Ready at work", lambda s: policy.conditions(s) == ["Ready"])


def own_gate(scene, inspector):
    """Returns a gate in this process, whose reads are made by `inspector`."""
    cluster, outages = Cluster(scene.admin), drainages.informer(scene.admin)
    caches = {RollKind.MAINTENANCE: rolls.informer(scene.admin, RollKind.MAINTENANCE, bool)}
    wake = dict.fromkeys(RollKind, lambda *_: None)
    gate = GateController(outages, caches, cluster, inspector, 10, lambda *_: None, wake)
    scene.defer(gate.stop)
    for cache in (outages, cluster.nodes, *caches.values()):
        scene.defer(cache.start().stop)
        assert cache.synced.wait(30)
    return gate


def test_a_query_that_crashes_holds_its_roll_and_says_so(scene):
    pool = [scene.node()]
    closed = {"days": ["Mon"], "start": "03:07", "end": "03:08"}
    roll = Roll(scene, window=closed, holdWhile=["up == 0"])

    class Inspector:
        def inspect(self, spec, draining, plan_only):
            return Inspection()

        def hold_of(self, roll):
            raise KeyError("a bug")

    gate = own_gate(scene, Inspector())
    gate.offer(roll.seen.uid, RollQueue(roll.seen, 1, pool, set(pool)))
    until("the hold", lambda: any("a bug" in each.message for each in gate.waits_of(roll.seen)))
    assert not gate.permitted(roll.seen)


def test_an_inspection_that_crashes_holds_only_its_node_and_one_that_hangs_is_noticed(scene):
    crashes, passes, hangs = pool = [scene.node() for _ in range(3)]
    roll, ended = (
        Roll(scene, window={"days": ["Mon"], "start": "03:07", "end": "03:08"}),
        threading.Event(),
    )
    scene.defer(ended.set)

    class Inspector:
        def inspect(self, spec, draining, plan_only):
            if spec.node_name == crashes:
                raise KeyError("a bug")
            return ended.wait() if spec.node_name == hangs else Inspection()

    gate = own_gate(scene, Inspector())
    gate.offer(roll.seen.uid, RollQueue(roll.seen, 3, pool, set(pool)))
    until("a permit", lambda: gate.permitted(roll.seen) == {passes})
    (wait,) = gate.waits_of(roll.seen)
    assert (wait.reason, wait.node, "a bug" in wait.message) == ("Error", crashes, True)
    assert "a read for the gate" in until("the stall", lambda: gate.stall(0.5))

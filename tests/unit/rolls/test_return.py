"""The states after the work, where a cluster would take too long or cannot be made to lag."""

import pytest

from tests.support import values
from tests.support.values import T0
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import format_time
from webhook.model.node import Reading, Versions
from webhook.model.outage import Command
from webhook.model.signal import Signal
from webhook.model.stored import Time, replace
from webhook.model.workload import WorkloadId
from webhook.policy.outage.context import OutageContext
from webhook.policy.outage.health import bad_conditions
from webhook.policy.outage.machine import reconcile

WEB, DB = WorkloadId("ns", "Deployment", "web"), WorkloadId("ns", "Database.example.com", "db")


def context_in(state, after=0, node=None, **notes):
    """The outage is written in format 3, so these also test that it is read as it was meant."""
    outage = {"state": state, "checkpoint": {"worked": True, "backAt": T0, "since": T0, **notes}}
    drainage = values.drainage(status={"phase": "Succeeded", "outage": outage}, then="AwaitReboot")
    return OutageContext(drainage, replace(values.node(), **node or {}), T0 + after)


def test_recovery_does_not_pass_on_a_workload_whose_status_has_not_seen_the_eviction():
    seen = replace(
        context_in("Recovering", baseline={"ns/Deployment/web": 2}),
        workloads={WEB: values.deployment(2)},
    )
    assert reconcile(seen).workloads_to_list == [WEB]
    for ready, state in ((False, "Recovering"), (True, "Done")):
        pods = [values.pod(), values.pod(ready=ready)]
        assert reconcile(replace(seen, workload_pods={WEB: pods})).status.outage.state == state


@pytest.mark.parametrize(
    ("key", "before", "pods", "after", "state"),
    [
        (WEB, 3, [], 0, "Done"),  # it has been deleted
        (DB, 0, [False], 0, "Done"),  # it was broken before
        (DB, 1, [], 9, "Recovering"),
        (DB, 1, [], 10, "Done"),  # no other pod comes
        (DB, 1, [False], 900, "Recovering"),
        (DB, 1, [False], 901, "Failed"),
        (DB, 3, [True, True], 60, "Recovering"),
        (DB, 3, [], 30, "Done"),
    ],
)
def test_what_a_recovery_waits_for(key, before, pods, after, state):
    seen = context_in("Recovering", after, baseline={"/".join(key): before})
    sets = {key: [values.pod(ready=each) for each in pods]}
    assert reconcile(replace(seen, workload_pods=sets)).status.outage.state == state


@pytest.mark.parametrize(
    ("started", "after", "is_healthy"),
    [(-500, 60, False), (1, 2, True), (-20, 2, False), (-20, 30, True)],
)
def test_a_container_that_may_be_from_the_last_boot_counts_only_after_a_while(
    started, after, is_healthy
):
    pod = replace(values.pod(owner="DaemonSet"), started_at=T0 + started)
    residents = {"ns/DaemonSet/web-h": T0 - 500}
    seen = context_in("Returning", after, {"boot_id": "new"}, bootId="old", residents=residents)
    assert (reconcile(replace(seen, pods=[pod])).status.outage.state == "Done") == is_healthy


@pytest.mark.parametrize("signal", [Signal(names.REBOOT_REQUIRED), Signal(kubelet_below="v1.34.3")])
def test_a_signal_that_still_stands_after_the_return_fails_the_node_and_keeps_the_cordon(signal):
    node = {
        "versions": Versions(kubelet="v1.33.4"),
        "readings": (Reading(names.REBOOT_REQUIRED, "True", ""),),
        "cordon_owner": "d",
        "unschedulable": True,
    }
    seen = context_in("Returning", 30, node, wholeAt=T0)
    turn = reconcile(replace(seen, drainage=replace(seen.drainage, signal=signal)))
    assert (turn.status.outage.state, bool(turn.cordon), turn.status.outage.closed_at) == (
        "Failed",
        False,
        None,
    )
    assert reconcile(seen).cordon


@pytest.mark.parametrize(
    ("metadata", "is_restored"),
    [
        ({"annotations": {names.ADMITTED_AT: format_time(T0 - 20)}}, False),
        ({"annotations": {names.ADMITTED_AT: format_time(T0 - 3600)}}, True),
        ({"managedFields": [{"time": format_time(T0)}]}, False),
        ({"managedFields": [{"time": format_time(T0 - 3600)}]}, True),
    ],
)
def test_a_record_that_is_restored_with_its_status_and_its_managers_is_no_order(
    metadata, is_restored
):
    obj = values.drainage_json(status={"phase": "Running"})
    obj["metadata"] |= metadata
    assert Drainage.parse(obj).restored == is_restored


@pytest.mark.parametrize(("created", "state"), [(T0 + 5, "Done"), (T0 - 5, "Recovering")])
def test_an_operator_that_has_replaced_what_it_lost_may_have_been_scaled_down(created, state):
    name = "/".join(DB)
    seen = context_in("Recovering", 30, baseline={name: 3}, displaced={name: 1})
    status = seen.drainage.status
    status = replace(status, outage=replace(status.outage, cordoned_at=Time(T0)))
    pods = [replace(values.pod(), created=at) for at in (T0 - 5, created)]
    seen = replace(seen, drainage=replace(seen.drainage, status=status), workload_pods={DB: pods})
    assert reconcile(seen).status.outage.state == state


def test_a_node_that_is_back_before_its_command_has_ended_does_not_step_back():
    seen = context_in("Returning", node={"boot_id": "new"}, worked=False, bootId="old")
    status = seen.drainage.status
    status = replace(
        status, outage=replace(status.outage, command=Command("c", "u", "h", Time(T0)))
    )
    outage = reconcile(replace(seen, drainage=replace(seen.drainage, status=status))).status.outage
    assert (outage.state, outage.waiting_for[0].reason) == ("Returning", "CommandRunning")


@pytest.mark.parametrize(
    ("condition", "bad_status"),
    [
        *((each, "True") for each in ("MemoryPressure", "DiskPressure", "PIDPressure")),
        *((each, "True") for each in ("NetworkUnavailable", "GracefulNodeShutdownInProgress")),
        *((each, "True") for each in ("KernelDeadlock", "ReadonlyFilesystem", "VMEventScheduled")),
        *((each, "False") for each in ("KernelReady", "EtcdIsVoter", "SufficientIP")),
        *((each, None) for each in ("MaintenancePlanned", "MaintenanceInProgress", "Drained")),
        *((each, None) for each in ("SysctlChanged", "RebootRequired", "RebootInhibited")),
    ],
)
def test_which_status_of_a_condition_is_a_fault(condition, bad_status):
    for status in ("True", "False", "Unknown"):
        node = replace(values.node(), readings=(Reading(condition, status, ""),))
        assert bool(bad_conditions(node)) == (status == bad_status)

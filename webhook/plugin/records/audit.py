"""`audit` shows who may drain, how the roles have drifted, and who drained what."""

from collections.abc import Iterator

import yaml

from webhook import shipped
from webhook.kube import paths
from webhook.kube.client import Client
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.drainage import Drainage
from webhook.model.meta import Json
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind
from webhook.model.task import Tasks
from webhook.plugin.cluster import lookups
from webhook.plugin.records import history, rbac
from webhook.plugin.records.confinement import CONFINEMENTS, Installed, gap
from webhook.plugin.show.screen import dump, out, table, text
from webhook.policy.records import rows

RBAC = "/apis/rbac.authorization.k8s.io/v1"
SCOPE = (
    "This sees RBAC only: not other authorizers, who is in a group, or who can gain rights by "
    "impersonating, binding or escalating. The group system:masters may do anything."
)
QUESTIONS = {
    "drain": ("Who can drain which nodes (with the right to create, below)", [rbac.DRAIN]),
    "reboot": ("Who can have the agent reboot which nodes, once drained", [rbac.REBOOT]),
    "create": ("Who can create Drainages", [rbac.CREATE]),
    "view": ("Who can view Drainages", rbac.VIEW),
    "delete": ("Who can delete records", rbac.DELETE),
    "bypass": ("Who can evict or delete pods across the cluster", rbac.BYPASS),
}
# These are asked only where tasks are installed, and of the rights in their namespace.
TASK_QUESTIONS = {
    "useTasks": ("Who can have which tasks run, on the nodes that they can drain", rbac.USE_TASKS),
    "rootByTasks": (
        f"Who is root on every node, through the pods and templates of {names.TASKS_NAMESPACE}",
        rbac.ROOT_BY_TASKS,
    ),
}
_MAY_NOT_LOOK = (
    "you may not read the policy; ask for get on validatingadmissionpolicies and "
    "validatingadmissionpolicybindings"
)
_ROLE_FILES = ("rbac/*.yaml", "certs/self-managed/roles.yaml", "manifests/*/grant.yaml")


def run(client: Client, output: str | None) -> int:
    roles = client.items(f"{RBAC}/clusterroles")
    bindings = client.items(f"{RBAC}/clusterrolebindings")
    report: Json = {
        key: [each._asdict() for each in rbac.grants(roles, bindings, rights)]
        for key, (_, rights) in QUESTIONS.items()
    }
    wanted = shipped_roles(rbac.install_namespace(bindings))
    namespaced = client.items(f"{RBAC}/roles")
    report["drift"] = list(rbac.drift(wanted, roles + namespaced))
    own_roles = [e for e in namespaced if e["metadata"]["namespace"] == names.TASKS_NAMESPACE]
    own_bindings = client.items(f"{RBAC}/namespaces/{names.TASKS_NAMESPACE}/rolebindings")
    for key, (_, rights) in TASK_QUESTIONS.items():
        found = rbac.grants(roles + own_roles, bindings + own_bindings, rights)
        report[key] = [each._asdict() for each in found] if own_bindings else []
    report["policies"] = list(_policies(client, roles, bindings))
    policies = lookups.stored_rolls(client, RollKind.POLICY)
    report["maintenancePolicies"] = [_maintenance_policy(each) for each, _ in policies]
    report["history"] = [
        _record(*each, client.clock.now()) for each in lookups.stored_drainages(client)
    ]
    if output:
        dump({"scope": SCOPE, **report}, output)
        return 0
    out.print(text(SCOPE))
    for key, (title, _) in (QUESTIONS | (TASK_QUESTIONS if own_bindings else {})).items():
        _section(title, [{**g, "names": ",".join(g["names"]) or "all"} for g in report[key]])
    _section("How the roles differ from the shipped ones", [{"change": d} for d in report["drift"]])
    _section(
        "Whether admission policies confine Drainage's ServiceAccounts",
        [_confinement_cells(p) for p in report["policies"]],
    )
    _section(
        "Which MaintenancePolicies exist, and for whom they act",
        [
            {**each, "when": " or ".join(each["when"]), "tasks": str(Tasks.parse(each["tasks"]))}
            for each in report["maintenancePolicies"]
        ],
    )
    records = map(history.cells_of, report["history"])
    _section(
        "Who drained what", [dict(zip(history.HEADINGS, each, strict=True)) for each in records]
    )
    return 0


def shipped_roles(namespace: str) -> list[Json]:
    """Returns this version's roles, as they would be installed in the namespace."""
    roles = [each for each in _shipped(*_ROLE_FILES) if each["kind"] in ("Role", "ClusterRole")]
    for role in roles:
        if role["metadata"].get("namespace") == names.DEFAULT_NAMESPACE:
            role["metadata"]["namespace"] = namespace
    return roles


def _shipped(*patterns: str) -> Iterator[Json]:
    for file in sorted(file for pattern in patterns for file in shipped.ROOT.glob(pattern)):
        yield from yaml.safe_load_all(file.read_text())


def _policies(client: Client, roles: list[Json], bindings: list[Json]) -> Iterator[Json]:
    """Yields whether each ServiceAccount is confined.

    `inForce` is None if the user may not look.
    """
    for each in CONFINEMENTS:
        installed, wanted = _installed(client, each.name), next(_shipped(each.file))
        matched = [grant.subject for grant in rbac.grants(roles, bindings, [each.right])]
        for account in rbac.holders(bindings, each.roles):
            why = gap(installed, wanted, account, matched) if installed else _MAY_NOT_LOOK
            in_force = why is None if installed else None
            yield {"policy": each.name, "account": account, "inForce": in_force, "why": why or ""}


def _installed(client: Client, name: str) -> Installed | None:
    try:
        return Installed(
            client.find(f"{paths.ADMISSION}/validatingadmissionpolicies/{name}"),
            client.find(f"{paths.ADMISSION}/validatingadmissionpolicybindings/{name}"),
        )
    except ApiError as error:
        if error.code != 403:
            raise
        return None


def _confinement_cells(row: Json) -> Json:
    answer = {True: "yes", False: "no", None: "unknown"}[row["inForce"]]
    return {
        "policy": row["policy"],
        "account": row["account"],
        "in force": answer,
        "why": row["why"],
    }


def _maintenance_policy(policy: Roll) -> Json:
    return {
        "name": policy.name,
        "requester": policy.requested_by,
        "nodeSelector": policy.spec.node_selector,
        "when": [str(each) for each in policy.spec.when],
        "then": policy.spec.then.value,
        "tasks": policy.spec.for_node("").tasks.to_json(),
        "phase": policy.status.phase.value or "New",
    }


def _record(drainage: Drainage, body: Json, now: float) -> Json:
    """Returns the row that `history` has, and `canceller`, which is this report's own field."""
    return {**rows.row_of(drainage, body, now), "canceller": drainage.cancelled_by}


def _section(title: str, items: list[Json]) -> None:
    out.line()
    out.print(text(title, "bold underline"))
    cells = (list(item.values()) for item in items)
    out.print(table([key.upper() for key in items[0]], cells) if items else text("None."))

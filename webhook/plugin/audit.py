"""`audit`: who may drain, how the roles have drifted, and who drained what."""

import yaml

from webhook import shipped
from webhook.kube import paths
from webhook.kube.client import Client
from webhook.model.drainage import Drainage
from webhook.model.meta import Json, format_time
from webhook.plugin import rbac
from webhook.plugin.screen import dump, out, table, text

RBAC = "/apis/rbac.authorization.k8s.io/v1"
SCOPE = (
    "This sees RBAC only: not other authorizers, who is in a group, or who can gain rights by "
    "impersonating, binding or escalating. The group system:masters may do anything."
)
QUESTIONS = {
    "drain": ("Who can drain which nodes (with the right to create, below)", [rbac.DRAIN]),
    "create": ("Who can create Drainages", [rbac.CREATE]),
    "view": ("Who can view Drainages", rbac.VIEW),
    "delete": ("Who can delete records", rbac.DELETE),
    "bypass": ("Who can evict or delete pods across the cluster", rbac.BYPASS),
}
_ROLE_FILES = ("rbac/*.yaml", "certs/self-managed/roles.yaml", "manifests/surge/grant.yaml")


def run(client: Client, output: str | None) -> int:
    roles = client.items(f"{RBAC}/clusterroles")
    bindings = client.items(f"{RBAC}/clusterrolebindings")
    report: Json = {
        key: [each._asdict() for each in rbac.grants(roles, bindings, rights)]
        for key, (_, rights) in QUESTIONS.items()
    }
    report["drift"] = list(rbac.drift(shipped_roles(), roles + client.items(f"{RBAC}/roles")))
    records = sorted(map(Drainage.parse, client.items(paths.DRAINAGES)), key=lambda d: d.age_order)
    report["history"] = [_record(each) for each in records]
    if output:
        dump({"scope": SCOPE, **report}, output)
        return 0
    out.print(text(SCOPE))
    for key, (title, _) in QUESTIONS.items():
        _section(title, [{**g, "names": ",".join(g["names"]) or "all"} for g in report[key]])
    _section("How the roles differ from the shipped ones", [{"change": d} for d in report["drift"]])
    _section("Who drained what", report["history"])
    return 0


def shipped_roles() -> list[Json]:
    files = sorted(file for pattern in _ROLE_FILES for file in shipped.ROOT.glob(pattern))
    objects = (each for file in files for each in yaml.safe_load_all(file.read_text()))
    return [each for each in objects if each["kind"] in ("Role", "ClusterRole")]


def _record(drainage: Drainage) -> Json:
    return {
        "created": format_time(drainage.created),
        "node": drainage.spec.node_name,
        "requester": drainage.requested_by,
        "outcome": drainage.status.outcome,
        "canceller": drainage.cancelled_by,
        "reason": drainage.spec.reason,
    }


def _section(title: str, rows: list[Json]) -> None:
    out.line()
    out.print(text(title, "bold underline"))
    cells = (list(row.values()) for row in rows)
    out.print(table([key.upper() for key in rows[0]], cells) if rows else text("None."))

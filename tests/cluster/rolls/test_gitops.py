"""A policy that a GitOps controller applies again and again, while people steer it."""

import json
import time

import pytest

from tests.support.scene import until
from webhook.kube import paths, rolls
from webhook.kube.client import APPLY, JSON_PATCH, MERGE
from webhook.kube.errors import ApiError
from webhook.model import names
from webhook.model.roll import Roll
from webhook.model.roll_spec import RollKind

FLUX = "kustomize-controller"


class Git:
    """A policy's file, which the admin syncs as Flux does, or as Argo CD does by default."""

    def __init__(self, sandbox, scene, tool):
        self.sandbox, self.scene, self.tool = sandbox, scene, tool
        self.path = paths.named(paths.rolls(RollKind.POLICY), scene.name)
        self.annotations = {}
        self.spec = {"nodeSelector": f"scene={scene.name}", "when": [{"taint": "none"}]}
        self.sync()
        scene.defer(scene.delete, self.path)

    def read(self):
        return Roll.parse(self.scene.admin.get(self.path))

    def sync(self):
        file = {
            "apiVersion": names.API_VERSION,
            "kind": "MaintenancePolicy",
            "metadata": {"name": self.scene.name, "annotations": self.annotations},
            "spec": self.spec,
        }
        if self.tool == "argo":
            self.sandbox.kubectl("apply", "-f-", stdin=json.dumps(file))
        else:
            until("the takeover", self._take_over)
            params = {"fieldManager": FLUX, "force": "true"}
            self.scene.admin.call("PATCH", self.path, file, APPLY, params)
        return self.read()

    def _take_over(self):
        """Flux makes its own the fields of each manager whose name starts with kubectl."""
        if not (live := self.scene.admin.find(self.path)):
            return True
        entries = live["metadata"]["managedFields"]
        theirs = [each for each in entries if each["manager"].startswith("kubectl")]
        for each in theirs:
            merge(next(e for e in entries if e["manager"] == FLUX)["fieldsV1"], each["fieldsV1"])
            entries.remove(each)
        patch = [
            {"op": "replace", "path": f"/metadata/{key}", "value": live["metadata"][key]}
            for key in ("resourceVersion", "managedFields")
        ]
        try:
            return not theirs or self.scene.admin.patch(self.path, patch, JSON_PATCH)
        except ApiError as error:
            if error.code != 409:
                raise
            return False


def merge(fields, more):
    for key, inner in more.items():
        merge(fields.setdefault(key, {}), inner)


@pytest.fixture(params=["flux", "argo"])
def git(request, sandbox, scene, node):
    return Git(sandbox, scene, request.param)


def test_paused_false_is_stored_and_only_a_person_resumes_again(git, scene):
    git.annotations[names.PAUSED] = "false"
    assert [git.sync().resumes for _ in range(3)] == [1, 1, 1]
    assert scene.admin.get(git.path)["metadata"]["annotations"][names.PAUSED] == "false"
    stale = git.read()
    for _ in range(2):
        rolls.resume(scene.editor, stale)
    assert [each.user for each in git.sync().steered] == ["admin", "editor", "editor"]
    assert git.read().resumes == 3


def test_what_a_person_does_outlasts_a_sync(git, sandbox, scene, node):
    warnings = []
    rolls.skip(scene.editor, git.read(), [node], warnings.append)
    rolls.pause(scene.editor, git.read(), warnings.append)
    synced = git.sync()
    assert (synced.paused, synced.spec.skip, synced.resumes, warnings) == (True, (node,), 0, [])
    # The plugin's user agent starts with kubectl, so its field manager must be another name.
    managers = {e["manager"] for e in scene.admin.get(git.path)["metadata"]["managedFields"]}
    assert rolls.FIELD_MANAGER in managers

    rolls.resume(scene.editor, synced)
    pause = ("annotate", "--overwrite", "maintenancepolicy", scene.name, f"{names.PAUSED}=true")
    sandbox.kubectl(*pause, user="editor")
    assert [git.sync().paused for _ in range(2)] == [True, True]


def test_a_person_is_warned_where_git_says_otherwise(git, scene, node):
    other, warnings = scene.node(), []
    git.annotations[names.PAUSED], git.spec["skip"] = "false", [other]
    rolls.pause(scene.editor, git.sync(), warnings.append)
    rolls.skip(scene.editor, git.read(), [node], warnings.append)
    undone = [each.partition(" came from")[0].split()[-1] for each in warnings if "undoes" in each]
    assert undone == [names.PAUSED, "spec.skip"]
    synced = git.sync()
    assert (synced.paused, synced.spec.skip) == (False, (other,))


def test_a_dry_run_of_a_stored_policy_has_a_plan_only_if_it_edits_or_asks(git, scene):
    def has_plan(patch):
        made = scene.admin.call("PATCH", git.path, patch, MERGE, {"dryRun": "All"})
        return names.PLAN in made["metadata"]["annotations"]

    ticket = {"metadata": {"annotations": {names.PLAN_TICKET: "any"}}}
    patches = [{"spec": git.spec}, {"spec": {"maxUnavailable": 2}}, ticket]
    assert list(map(has_plan, patches)) == [False, True, True]


def test_reverting_a_pause_in_git_resumes_once(git):
    git.annotations[names.PAUSED] = "true"
    assert git.sync().paused
    git.annotations.clear()
    assert [(each.paused, each.resumes) for each in (git.sync(), git.sync())] == [(False, 1)] * 2


def test_an_edit_is_recorded_with_its_user_its_time_and_its_values(git, scene, node):
    created = git.read()
    assert (created.requested_by, created.requested_at) == ("admin", created.created)
    rolls.skip(scene.editor, created, [node])
    assert git.read().requested_by == "admin"
    until("a later second", lambda: time.time() > created.created + 2)
    rolls.unskip(scene.editor, git.read(), [node])
    rolls.change(scene.editor, created, {"drain": {"accept": ["Downtime", "DataLoss"]}})
    edited = git.sync()
    assert [(e.action, *e.details, e.previous_requester) for e in edited.steered] == [
        ("Skipped", node, ""),
        ("Unskipped", node, "admin"),
        ("Changed", "drain.accept=Downtime,DataLoss", ""),
    ]
    assert (edited.requested_by, edited.requested_at) == ("editor", edited.steered[-1].time)
    assert edited.requested_at > edited.created

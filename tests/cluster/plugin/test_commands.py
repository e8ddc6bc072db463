"""Each command through kubectl, as the role that is meant for it."""

import json
import subprocess

import pytest

from webhook.kube import paths


@pytest.fixture
def run(sandbox):
    return lambda *args, user="editor": sandbox.kubectl("drainage", *args, user=user, check=False)


@pytest.fixture
def follow(scene, sandbox):
    def begin(node):
        command = [sandbox.binaries / "kubectl", "drainage", "start", node]
        process = subprocess.Popen(
            command, env=sandbox.environment("editor"), stdout=subprocess.PIPE, text=True
        )
        scene.defer(process.kill)
        assert any("PodDisruptionBudget" in line for line in process.stdout)
        return process

    return begin


def test_a_plan_names_the_flag_that_lifts_a_refusal(scene, run):
    node = scene.node()
    scene.pod("bare", node)
    refused = run("plan", f"node/{node}", "--force=false")
    assert (refused.returncode, "use --force to" in refused.stdout) == (1, True), refused
    forced = run("plan", node, "--force=true", "--strategy=ROLLING", "-o=json")
    assert json.loads(forced.stdout)["items"][0]["outcome"] == "Clear"


def test_a_drain_is_seen_cancelled_and_uncordoned(scene, run, follow):
    node = scene.node()
    scene.held(node)
    process = follow(node)
    assert "is stuck" in run("status", node, user="viewer").stdout
    assert run("cancel", node).returncode == 0
    assert process.wait(30) == 1
    assert run("uncordon", node).returncode == 0
    assert not scene.is_cordoned(node)


def test_exec_uncordons_a_rebooted_node_and_a_failure_starts_no_more(scene, sandbox, run):
    first, second, third = scene.node(), scene.node(), scene.node()
    boot = json.dumps({"status": {"nodeInfo": {"bootID": "new"}}})
    reboot = (
        f"test $NODE = {first} && kubectl --kubeconfig {sandbox.plane.kubeconfig('admin')} "
        f"patch node $NODE --subresource status -p '{boot}'"
    )
    result = run("start", "-l", f"scene={scene.name}", "--yes", "--reboots", "--exec", reboot)
    assert (result.returncode, f"Not started: {third}" in result.stderr) == (1, True), result
    assert [scene.is_cordoned(node) for node in (first, second, third)] == [False, True, False]


def test_following_survives_a_restart_and_ends_when_the_drainage_is_deleted(scene, sandbox, follow):
    node = scene.node()
    scene.held(node)
    process = follow(node)
    sandbox.plane.start_api_server()
    sandbox.wait_for_admission()
    for each in scene.admin.items(paths.DRAINAGES):
        if each["spec"]["nodeName"] == node:
            scene.delete(paths.named(paths.DRAINAGES, each["metadata"]["name"]))
    assert "was deleted" in process.communicate(timeout=30)[0]
    assert process.returncode == 1


def test_the_audit_agrees_with_subject_access_reviews(scene, run):
    rules = {
        "one": {"resources": ["nodes"], "verbs": ["drain"], "resourceNames": ["a"]},
        "wild": {"resources": ["*"], "verbs": ["drain"]},
        "evicts": {"resources": ["*/eviction"], "verbs": ["create"]},
    }
    for name, rule in rules.items():
        scene.user(name, [{"apiGroups": [""], **rule}])
    report = json.loads(run("audit", "-o", "json", user="auditor").stdout)
    assert report["drift"] == []
    questions = [
        ("drain", {"verb": "drain", "resource": "nodes", "name": "a"}),
        ("drain", {"verb": "drain", "resource": "nodes", "name": "b"}),
        ("bypass", {"verb": "create", "resource": "pods", "subresource": "eviction", "name": "p"}),
    ]
    for name in rules:
        for key, asked in questions:
            spec = {
                "user": f"system:serviceaccount:{scene.name}:{name}",
                "resourceAttributes": asked,
            }
            review = scene.admin.post(
                "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec}
            )
            assert review["status"]["allowed"] == any(
                grant["subject"] == f"ServiceAccount {scene.name}/{name}"
                and asked["name"] in (grant["names"] or [asked["name"]])
                for grant in report[key]
            )


def test_manifests_need_no_cluster(run):
    result = run("manifests", "--kubeconfig=/missing", "--image=example.test/d:2", "--surge")
    assert "image: example.test/d:2" in result.stdout
    assert "ValidatingAdmissionPolicy" in result.stdout


@pytest.mark.parametrize(
    ("args", "remedy"),
    [
        (["--kubeconfig", "/missing", "status"], "set KUBECONFIG"),
        (["plan", "system"], "drainage-editor"),
        (["start", "a", "--disable-eviction"], "budgets always hold"),
    ],
)
def test_an_error_is_a_sentence_with_a_remedy(run, args, remedy):
    result = run(*args, user="viewer")
    assert (result.returncode, remedy in result.stderr) == (2, True), result

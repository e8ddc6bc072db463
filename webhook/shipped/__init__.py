"""The manifests of this version. The three folders here link to those at the repository's top."""

import base64
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from webhook.model.meta import Json

ROOT = Path(__file__).parent
CERTIFICATES = {
    "self-managed": "manifests",
    "cert-manager": "certs/cert-manager",
    "own-secret": "certs/own-secret",
}


class RenderError(Exception):
    pass


def render(
    image: str | None = None,
    certificates: str = "self-managed",
    ca_bundle: bytes | None = None,
    surge: bool = False,
    kubectl: str = "kubectl",
) -> str:
    """The install as YAML, built by the same `kubectl kustomize` that `apply -k` runs."""
    kustomization: Json = {"resources": [f"../{CERTIFICATES[certificates]}"]}
    if image:
        kustomization["images"] = [_image(image)]
    if ca_bundle:
        value = base64.b64encode(ca_bundle).decode()
        patch = [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": value}]
        target = {"kind": ".*WebhookConfiguration"}
        kustomization["patches"] = [{"target": target, "patch": json.dumps(patch)}]
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        for name in ("manifests", "rbac", "certs"):
            shutil.copytree(ROOT / name, top / name)
        (top / "install").mkdir()
        (top / "install/kustomization.yaml").write_text(json.dumps(kustomization))
        # Surge is built apart, so that its policy stays ahead of its grant.
        parts = ["install", "manifests/surge"] if surge else ["install"]
        return "---\n".join(_kustomize(kubectl, top / part) for part in parts)


def _image(reference: str) -> Json:
    match = re.fullmatch(
        r"(?P<newName>[a-zA-Z0-9][\w.:/-]*?)(:(?P<newTag>\w[\w.-]*))?(@(?P<digest>\w+:[0-9a-f]+))?",
        reference,
        re.ASCII,
    )
    if not match:
        raise RenderError(f"{reference!r} is not an image; write it as NAME:TAG or NAME@DIGEST")
    parts = {key: value for key, value in match.groupdict().items() if value}
    return {"name": "drainage", **({} if "digest" in parts else {"newTag": "latest"}), **parts}


def _kustomize(kubectl: str, folder: Path) -> str:
    try:
        result = subprocess.run([kubectl, "kustomize", folder], capture_output=True, text=True)
    except OSError as error:
        raise RenderError(f"cannot run kubectl ({error.strerror}); put it on PATH") from error
    if result.returncode:
        raise RenderError(f"kubectl kustomize failed: {result.stderr.strip()}")
    return result.stdout

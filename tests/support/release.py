"""A version of the product as a user meets it: its install, its plugin and its metrics."""

import json
import os
import subprocess
import sys

from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import ROOT

RELEASED = "6fc8c4e"
_DESCRIBE = """
import json, click
from webhook.plugin.commands import cli
print(json.dumps(cli.to_info_dict(click.Context(cli)), default=lambda value: None))
"""


class Version:
    def __init__(self, tree):
        self.python = ["env", f"PYTHONPATH={tree}", sys.executable, "-P"]

    @classmethod
    def unpack(cls, commit, folder):
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
        assert archive.returncode == 0, f"this needs a full clone: {archive.stderr.decode()}"
        subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
        return cls(folder)

    def module(self, name):
        return [*self.python, "-m", name]

    def plugin(self, sandbox, *args, user="editor"):
        command = [*self.python, "-c", "from webhook.plugin.main import main; main()", *args]
        env = sandbox.environment(user)
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    def command_line(self):
        """Each thing that can be typed."""
        env = {**os.environ, "KUBECONFIG": os.devnull}
        top = json.loads(subprocess.check_output([*self.python, "-c", _DESCRIBE], env=env))
        return {
            (name, *each)
            for name, command in {"": top, **top["commands"]}.items()
            for parameter in command["params"]
            for each in _spellings(parameter)
        }


def _spellings(parameter):
    if parameter["param_type_name"] == "argument":
        yield ("an argument",)
        if parameter["nargs"] == -1:
            yield ("several arguments",)
        return
    for flag in parameter["opts"]:
        yield flag, "alone" if parameter["is_flag"] else "with a value"
        for choice in parameter["type"].get("choices", ()):
            yield flag, choice


def shape(value, path=""):
    """Each path in this JSON with its type, and with its value where scripts branch on that."""
    if isinstance(value, dict):
        # These two are the API server's and the sidecar's own.
        keys = value.keys() - {"managedFields", "checkpoint"}
        return {each for key in keys for each in shape(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path}[]"}.union(*(shape(each, f"{path}[]") for each in value))
    is_word = path.endswith((".outcome", ".action", ".phase", ".type", ".status", ".reason"))
    return {f"{path}: {value if is_word else type(value).__name__}"}


def series(sandbox):
    """The name and labels of each sample that the two servers give."""
    return {
        (server.name, sample.name, *sorted(sample.labels.items()))
        for server in (*sandbox.webhooks, *sandbox.sidecars)
        for family in text_string_to_metric_families(server.probe("/metrics")[1])
        for sample in family.samples
    }

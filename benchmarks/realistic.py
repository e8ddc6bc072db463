"""Objects of the size that real clusters have, and a quick way to make thousands of them."""

import base64
import itertools
import uuid

import urllib3

from webhook.sandbox import objects

# Environment variables, which bring a stored pod to 15 KB and a Deployment to 16.
SETTINGS = [{"name": f"SOME_SETTING_{n}", "value": "v" * 60} for n in range(68)]
CONTAINER = {"name": "app", "image": "app", "env": SETTINGS}
_IMAGES = [
    {"names": [f"app-{n}@sha256:{'0' * 64}", f"{'a' * 190}:{n}"], "sizeBytes": 10**8}
    for n in range(50)
]
_PUTS_AT_ONCE = 50  # within etcd's limit on a request


def node(name, labels=None):
    """15 KB, most of it the list of images, as on a real one."""
    obj = objects.node(name, labels)
    obj["status"]["images"] = _IMAGES
    return obj


def budget(name):
    """15 KB, by an annotation."""
    obj = objects.budget(name, name, maxUnavailable=1)
    obj["metadata"]["annotations"] = {"notes": "n" * 14_000}
    return obj


def clone(sandbox, key, stored, renamings):
    """Copies an object inside etcd, many times faster than the API server would create it.

    `key` is its path under /registry. Each of `renamings` replaces words by others of the same
    length, which keeps the stored protobuf valid.
    """

    def call(path, body):
        reply = urllib3.request(
            "POST", f"{sandbox.plane.etcd_url}/v3/kv/{path}", json=body, timeout=120
        )
        assert reply.status == 200, reply.data
        return reply.json()

    def encoded(data):
        return base64.b64encode(data).decode()

    key = f"/registry/{key}".encode()
    value = base64.b64decode(call("range", {"key": encoded(key)})["kvs"][0]["value"])

    def put(renaming):
        pair = [key, value]
        for old, new in {**renaming, stored["metadata"]["uid"]: str(uuid.uuid4())}.items():
            assert len(old) == len(new), (old, new)
            pair = [each.replace(old.encode(), new.encode()) for each in pair]
        return {"requestPut": {"key": encoded(pair[0]), "value": encoded(pair[1])}}

    puts = map(put, renamings)
    while batch := list(itertools.islice(puts, _PUTS_AT_ONCE)):
        call("txn", {"success": batch})

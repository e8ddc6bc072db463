"""`manifests --ca-file`, with the file as people save it."""

import codecs
from datetime import UTC, datetime, timedelta

import pytest

from webhook.plugin.commands.manifests import ca_bundle
from webhook.plugin.errors import Problem
from webhook.tls.issuing import issue

ONE, OTHER = (issue("any", datetime.now(UTC), timedelta(days=1)) for _ in range(2))
PEM = ONE.bundle + OTHER.bundle


@pytest.mark.parametrize(
    "saved",
    [
        PEM,
        codecs.BOM_UTF8 + PEM,
        PEM.replace(b"\n", b"\r\n"),
        PEM.replace(b"\n", b"\r"),
        PEM.replace(b"\n", b" \n    ").strip(),
        b"subject=CN = any\n" + PEM,
    ],
    ids=["clean", "byte order mark", "CRLF", "CR", "indented", "with openssl's heading"],
)
def test_the_api_server_gets_clean_pem(saved):
    assert ca_bundle(saved) == PEM


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"", "not a complete PEM"),
        (ONE.bundle[:-60], "not a complete PEM"),
        (PEM[:-60], "not a complete PEM"),
        (PEM.decode().encode("utf-16"), "plain text"),
        (PEM + ONE.key, "private key"),
    ],
    ids=["empty", "cut", "second one cut", "UTF-16", "with its key"],
)
def test_a_damaged_file_is_refused(saved, cause):
    with pytest.raises(Problem, match=cause):
        ca_bundle(saved)

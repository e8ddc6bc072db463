from datetime import UTC, datetime, timedelta

import pytest

from webhook.tls.issuing import Material, issue

NOW, HOST = datetime(2030, 1, 1, tzinfo=UTC), "webhook.svc"
MATERIAL, OTHER = (issue(HOST, NOW, timedelta(days=90)) for _ in range(2))


@pytest.mark.parametrize(
    ("host", "days", "reason"),
    [
        (HOST, 59, None),
        (HOST, 60, "the certificate is in the last third of its life"),
        (HOST, -1, "the certificate is not valid yet"),
        ("other.svc", 0, "the certificate is not for other.svc"),
    ],
)
def test_why_a_certificate_is_renewed(host, days, reason):
    assert MATERIAL.renewal_reason(host, NOW + timedelta(days)) == reason


@pytest.mark.parametrize("name", ["tls.key", "tls.crt", "ca.crt"])
def test_parts_that_do_not_belong_together_count_as_corrupt(name):
    files = MATERIAL.files()
    assert Material.load(files) == MATERIAL
    for wrong in (b"", files[name][:100], OTHER.files()[name]):
        assert Material.load({**files, name: wrong}) is None

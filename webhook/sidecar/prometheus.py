"""Asks the queries of `holdWhile`. An answer may tell of any tenant, so little of it is shown."""

from pathlib import Path

import msgspec
import urllib3

from webhook.model.outage import Ref, Wait
from webhook.model.text import count, one_line, some

TIMEOUT = 5.0
MAX_BYTES = 4 * 2**20


class _Labels(msgspec.Struct):
    alertname: str = ""


class _Series(msgspec.Struct):
    metric: _Labels = msgspec.field(default_factory=_Labels)


class _Data(msgspec.Struct):
    result: list[_Series | float | str] = msgspec.field(default_factory=list)  # or a scalar's pair


class _Reply(msgspec.Struct):
    status: str
    error: str = ""
    data: _Data = msgspec.field(default_factory=_Data)


class Prometheus:
    def __init__(self, url: str, token_file: Path | None, ca_file: Path | None) -> None:
        self._url, self._token_file = url.rstrip("/"), token_file
        self._http = urllib3.PoolManager(ca_certs=ca_file and str(ca_file), retries=False)

    def held(self, number: int, query: str) -> Wait | None:
        """None only if Prometheus says that the query has no answer."""

        def wait(words: str, stuck: bool = False) -> Wait:
            name = f"holdWhile[{number}]"
            return Wait("Held", Ref("Query", name), one_line(f"{name} {words}"), stuck=stuck)

        if not self._url:
            return wait("cannot be asked, as the sidecar has no --prometheus-url", stuck=True)
        try:
            code, body = self._post(query)
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            return wait(
                f"cannot be asked, as Prometheus cannot be reached ({type(error).__name__})"
            )
        try:
            reply = msgspec.json.decode(body, type=_Reply)
        except msgspec.DecodeError:
            return wait(f"got a reply that is too large, or not a query's (HTTP {code})")
        if reply.status != "success":
            return wait(f"was rejected: {reply.error}", stuck=code in (400, 422))
        series = [each for each in reply.data.result if isinstance(each, _Series)]
        alerts = some(
            one_line(each.metric.alertname, 63) for each in series if each.metric.alertname
        )
        words = f"has {count(len(series) or 1, 'answer')}{f' ({alerts})' if alerts else ''}"
        return wait(words) if reply.data.result else None

    def _post(self, query: str) -> tuple[int, bytes]:
        token = self._token_file.read_text().strip() if self._token_file else ""
        with self._http.request(
            "POST",
            f"{self._url}/api/v1/query",
            fields={"query": query},
            headers={"Authorization": f"Bearer {token}"} if token else {},
            encode_multipart=False,
            timeout=TIMEOUT,
            preload_content=False,
        ) as response:
            return response.status, response.read(MAX_BYTES)

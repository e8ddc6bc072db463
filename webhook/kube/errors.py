"""How talking to the API server fails."""

import json
from typing import Self

from webhook.model.meta import Json
from webhook.model.text import one_line


class ConfigError(Exception):
    """There is no usable kubeconfig or in-cluster configuration."""


class ApiError(Exception):
    """The API server said no."""

    def __init__(
        self, code: int, message: str, causes: dict[str, str] | None = None, retry_after: float = 0
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.causes = causes or {}  # messages by reason
        self.retry_after = retry_after

    @classmethod
    def from_status(cls, status: Json, retry_after: float = 0) -> Self:
        causes = (status.get("details") or {}).get("causes") or ()
        return cls(
            status["code"],
            status.get("message") or f"HTTP {status['code']}",
            {each.get("reason", ""): each.get("message", "") for each in causes},
            retry_after,
        )

    @classmethod
    def from_reply(cls, code: int, body: bytes, retry_after: str) -> Self:
        try:
            status = {**json.loads(body), "code": code}
        except (TypeError, ValueError):  # throttling and proxies answer in plain text
            words = one_line(body[:1000].decode(errors="replace"), 200)
            status = {"code": code, "message": f"HTTP {code} {words}".strip()}
        return cls.from_status(status, int(retry_after) if retry_after.isdecimal() else 0)


class Unreachable(ApiError):
    """No answer came, so a write may or may not have happened."""

    def __init__(self, message: str) -> None:
        super().__init__(0, message)


class Overtaken(ApiError):
    """The object is no longer in the state that the request was meant for, so none was made."""

    def __init__(self, message: str) -> None:
        super().__init__(409, message)


class NotLeading(ApiError):
    """The request was not sent, because this replica may no longer act."""

    def __init__(self) -> None:
        super().__init__(0, "this replica does not hold the Lease")

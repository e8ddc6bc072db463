"""How the sandbox fails, and its one way of waiting."""

import time
from collections.abc import Callable
from typing import TypeVar

from webhook.kube.errors import ApiError

T = TypeVar("T")


class SandboxError(Exception):
    pass


def wait_for(
    what: str, look: Callable[[], T | None], seconds: float = 60, every: float = 0.05
) -> T:
    """The first true value of `look`. An API error counts as "not yet"."""
    deadline = time.monotonic() + seconds
    while True:
        last = ""
        try:
            if found := look():
                return found
        except ApiError as error:
            last = f": {error}"
        if time.monotonic() > deadline:
            raise SandboxError(f"gave up after {seconds:g} s of waiting for {what}{last}")
        time.sleep(every)

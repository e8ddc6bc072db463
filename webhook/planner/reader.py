"""The requests of one plan. They share its deadline, and a few go at a time."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from webhook.kube.client import Client, Params
from webhook.kube.cluster import pods_on
from webhook.kube.errors import ApiError, Unreachable
from webhook.model.meta import Json
from webhook.model.pod import Pod

A = TypeVar("A")
T = TypeVar("T")

# Each holds a node's pods as JSON. More would only wait for the interpreter.
AT_ONCE = 4
# The rest of the time is for the requests in flight, and for judging what has been read.
READING_SHARE = 0.8


class OutOfTime(Unreachable):
    def __init__(self) -> None:
        super().__init__("the time for a plan ran out")


class Reader:
    def __init__(self, client: Client, seconds: float) -> None:
        self._client, began = client, time.monotonic()
        self._last_request, self._deadline = began + seconds * READING_SHARE, began + seconds

    def is_late(self) -> bool:
        return time.monotonic() >= self._deadline

    def left(self) -> float:
        """How long one more request may take."""
        if (now := time.monotonic()) >= self._last_request:
            raise OutOfTime
        return self._deadline - now

    def find(self, path: str) -> Json | None:
        return self._client.find(path, self.left())

    def pods_on(self, node: str) -> list[Pod]:
        return pods_on(self._client, node, "0", self.left())

    def cached(self, path: str, params: Params) -> list[Json]:
        """From the API server's cache, which sends a list whole."""
        items: list[Json] = self._client.get(path, {**params, "resourceVersion": 0}, self.left())[
            "items"
        ]
        return items

    def paged(self, path: str, params: Params) -> Iterator[Json]:
        """For a list that may not fit in memory."""
        for page in self._client.pages(path, params, timeout=self.left()):
            yield from page["items"]
            if page["metadata"].get("continue"):
                self.left()  # raises once the time is up

    def each(self, read: Callable[[A], T], things: Iterable[A]) -> Iterator[tuple[A, T]]:
        """Gives all that could be read, and then raises if anything could not."""
        failure = None
        with ThreadPoolExecutor(AT_ONCE, "plan-read") as pool:
            for thing, future in [(each, pool.submit(read, each)) for each in things]:
                try:
                    yield thing, future.result()
                except ApiError as error:
                    failure = failure or error
        if failure:
            raise failure

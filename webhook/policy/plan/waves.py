"""The order in which several nodes go out and come back."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Wave(NamedTuple):
    ending: Sequence[str]  # the nodes that are done, and so make way
    starting: Sequence[str]  # those that are then cordoned together


def waves(groups: Sequence[Sequence[str]], at_once: int) -> Iterator[Wave]:
    """A group's first nodes start together, and each later one as the oldest is done."""
    at_once = max(1, at_once)
    out: Sequence[str] = ()
    for group in filter(None, groups):
        yield Wave(out, group[:at_once])
        for done, name in zip(group, group[at_once:], strict=False):
            yield Wave([done], [name])
        out = group[-at_once:]

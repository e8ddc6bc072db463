"""The internal part of a Drainage's status, to and from its stored form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from webhook.model.meta import Json, without_empty


class Due(NamedTuple):
    """A pod that may be evicted at any moment, as `evicted` would name it."""

    namespace: str
    name: str
    owner: str


class Arrivals(NamedTuple):
    """How many pods of a group the node has had during the drain."""

    in_all: int
    at_once: int


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """All that a new leader needs to go on with a drain. It is dropped when the drain ends."""

    order: int = 0  # breaks ties in the queue, as creation times have whole seconds only
    found_cordoned: bool = False
    found_owner: str = ""  # the Drainage whose cordon this one took over
    checked: bool = False  # the check after the cordon has passed
    pods: frozenset[str] = frozenset()  # tokens of the pods counted as remaining
    returned: frozenset[str] = frozenset()  # those among them that are out of rounds
    arrivals: Mapping[str, Arrivals] = field(default_factory=dict)  # by the group's token
    expects_returns: bool = False
    due: Mapping[str, Due] = field(default_factory=dict)  # by token
    evicted: frozenset[str] = frozenset()  # those among `pods` that are in `status.evicted`
    found_excluded: bool = False  # our label for load balancers was there already
    excluded_at: int = 0  # when the wait for load balancers began
    emptied_at: int = 0  # when the wait for volumes began

    @classmethod
    def parse(cls, obj: Json) -> Self:
        arrivals = re.findall(r"(\w+)=(\d+)/(\d+)", obj.get("landings", ""))
        return cls(
            obj.get("order", 0),
            obj.get("foundCordoned", False),
            obj.get("foundOwner", ""),
            obj.get("checked", False),
            frozenset(obj.get("pods", "").split()),
            frozenset(obj.get("returned", "").split()),
            {key: Arrivals(int(in_all), int(at_once)) for key, in_all, at_once in arrivals},
            obj.get("expectsReturns", False),
            {token: Due(*pod) for token, *pod in (e.split(":", 3) for e in obj.get("due", ()))},
            frozenset(obj.get("evicted", "").split()),
            obj.get("foundExcluded", False),
            obj.get("excludedAt", 0),
            obj.get("emptiedAt", 0),
        )

    def to_json(self) -> Json:
        return without_empty(
            order=self.order,
            foundCordoned=self.found_cordoned,
            foundOwner=self.found_owner,
            checked=self.checked,
            pods=" ".join(sorted(self.pods)),
            returned=" ".join(sorted(self.returned)),
            landings=" ".join(
                f"{k}={n.in_all}/{n.at_once}" for k, n in sorted(self.arrivals.items())
            ),
            expectsReturns=self.expects_returns,
            due=[":".join((token, *pod)) for token, pod in sorted(self.due.items())],
            evicted=" ".join(sorted(self.evicted)),
            foundExcluded=self.found_excluded,
            excludedAt=self.excluded_at,
            emptiedAt=self.emptied_at,
        )


NO_CHECKPOINT = Checkpoint()

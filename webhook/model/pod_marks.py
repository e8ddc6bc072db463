"""What a pod's owner has said about how it is to be drained."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

import durationpy

from webhook.model import names
from webhook.model.meta import NEVER, parse_time
from webhook.model.text import one_line
from webhook.model.wire import pod as wire

DRAIN = f"{names.GROUP}/drain"
DRAIN_ORDER = f"{names.GROUP}/drain-order"

_KARPENTER = "karpenter.sh/do-not-disrupt"
_AUTOSCALER = "cluster-autoscaler.kubernetes.io/safe-to-evict"
_CLUSTER_API = "cluster.x-k8s.io/drain"
_GO_DURATION = re.compile(r"(\d{1,6}(\.\d{1,9})?(ns|us|µs|ms|s|m|h)){1,6}", re.ASCII)
_RANK = re.compile(r"[-+]?\d{1,9}", re.ASCII)


class Mistake(NamedTuple):
    meant: str  # the mark
    words: str  # completes "it has ..."


class PodMarks(NamedTuple):
    wait: bool = False  # ours, which needs no `waitFor`
    protected_by: str = ""  # another tool's mark
    protected_until: float = 0
    rank: int | None = None
    mistakes: tuple[Mistake, ...] = ()

    @classmethod
    def of(cls, pod: wire.Pod) -> Self:
        annotations, labels = pod.metadata.annotations, pod.metadata.labels
        if not annotations and labels.keys().isdisjoint((_CLUSTER_API, DRAIN, DRAIN_ORDER)):
            return cls()
        rank = _word(annotations, DRAIN_ORDER)
        return cls(
            _word(annotations, DRAIN) == "wait",
            *_protection(annotations, labels, pod.status.start_time),
            int(rank) if _RANK.fullmatch(rank) else None,
            tuple(_mistakes(annotations, labels)),
        )


def _word(marks: Mapping[str, str], key: str) -> str:
    return marks.get(key, "").strip().lower()


def _protection(
    annotations: Mapping[str, str], labels: Mapping[str, str], started: str | None
) -> tuple[str, float]:
    if _word(annotations, _AUTOSCALER) in ("false", "on-completion"):
        return _AUTOSCALER, NEVER
    if _word(labels, _CLUSTER_API) == "wait-completed":
        return _CLUSTER_API, NEVER
    value = _word(annotations, _KARPENTER)
    if value == "true":
        return _KARPENTER, NEVER
    if _GO_DURATION.fullmatch(value):
        seconds = durationpy.from_str(value).total_seconds()
        return _KARPENTER, (parse_time(started) + seconds if started else NEVER)
    return "", 0


def _mistakes(annotations: Mapping[str, str], labels: Mapping[str, str]) -> Iterator[Mistake]:
    if DRAIN in annotations and _word(annotations, DRAIN) != "wait":
        value = one_line(annotations[DRAIN], 40)
        yield Mistake(DRAIN, f'{DRAIN}: "{value}", where only "wait" has a meaning')
    if DRAIN_ORDER in annotations and not _RANK.fullmatch(_word(annotations, DRAIN_ORDER)):
        value = one_line(annotations[DRAIN_ORDER], 40)
        yield Mistake(DRAIN_ORDER, f'{DRAIN_ORDER}: "{value}", which is not a whole number')
    for key in (DRAIN, DRAIN_ORDER):
        if key in labels and key not in annotations:
            yield Mistake(key, f"{key} as a label, where it must be an annotation")
    for key in annotations:
        if "cce" in key and key not in (DRAIN, DRAIN_ORDER):
            for meant in difflib.get_close_matches(key.lower(), (DRAIN, DRAIN_ORDER), 1, 0.88):
                yield Mistake(meant, f"the annotation {key}, where {meant} was probably meant")

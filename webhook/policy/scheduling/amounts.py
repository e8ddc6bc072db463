"""Resources as numbers: thousandths of a CPU, a byte, a pod or a device."""

from collections.abc import Callable, Iterable

from webhook.model.requests import Quantities, Requests

Amounts = dict[str, int]
ParseQuantity = Callable[[str], int]

UNIT = 1000
_BYTE_UNITS = (("Gi", 2**30), ("Mi", 2**20), ("Ki", 2**10))


def amounts(quantities: Quantities, parse: ParseQuantity) -> Amounts:
    return {name: parse(text) for name, text in quantities}


def total(parts: Iterable[Amounts]) -> Amounts:
    result: Amounts = {}
    for part in parts:
        for name, amount in part.items():
            result[name] = result.get(name, 0) + amount
    return result


def of_pod(requests: Requests, parse: ParseQuantity) -> Amounts:
    """As `PodRequests` in k8s.io/component-helpers adds them up, and one of the node's pods."""
    sidecars: Amounts = {}
    peaks = []
    for container in requests.init_containers:
        meanwhile = total((sidecars, amounts(container.requests, parse)))
        peaks.append(meanwhile)
        if container.is_sidecar:
            sidecars = meanwhile
    peaks.append(total((sidecars, *(amounts(each, parse) for each in requests.containers))))
    peaks.append(total(amounts(each, parse) for each in requests.held))
    highest = {name: max(peak.get(name, 0) for peak in peaks) for name in total(peaks)}
    highest.update(amounts(requests.whole_pod, parse))
    needed = total((highest, amounts(requests.overhead, parse), {"pods": UNIT}))
    return {name: amount for name, amount in needed.items() if amount}


def describe(name: str, amount: int) -> str:
    number = f"{amount / UNIT:.3f}".rstrip("0").rstrip(".")
    plural = "s" if amount != UNIT else ""
    if name == "cpu":
        return f"{number} CPU{plural}"
    if name == "pods":
        return f"{number} pod slot{plural}"
    if name in ("memory", "ephemeral-storage") or name.startswith("hugepages-"):
        for suffix, size in _BYTE_UNITS:
            if amount >= size * UNIT:
                return f"{round(amount / UNIT / size, 2):g}{suffix} of {name}"
        return f"{number} byte{plural} of {name}"
    return f"{number} {name}"

"""Making the plan for a create, within a time limit."""

import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from webhook.kube.errors import ApiError
from webhook.model.maintenance import MaintenanceSpec, Then
from webhook.model.node import Node
from webhook.model.selector import SelectorError, is_subdomain, parse_selector
from webhook.model.spec import Spec
from webhook.planner import Planner
from webhook.policy.maintenance.order import lined_up
from webhook.policy.plan.plan import Plan
from webhook.policy.plan.roll import MaintenancePlan, zones

log = logging.getLogger(__name__)
T = TypeVar("T")

# Leaves room for the permission check inside the API server's 10 s.
PLAN_SECONDS = 3.0
# The planner stops this much sooner, to word what it has found and hand it over.
WORDING_SECONDS = 0.3


class NoPlan(Exception):
    pass


class Previewer:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        # Few, because each holds some nodes' pods in memory.
        self._pool = ThreadPoolExecutor(4, "plan")

    def plan(self, spec: Spec) -> Plan | None:
        """None if there is nothing to plan, because validation is about to refuse the spec."""
        if not is_subdomain(spec.node_name):
            return None
        try:
            parse_selector(spec.pod_selector)
        except SelectorError:
            return None
        return self._in_time(partial(self._of_node, spec))

    def plan_maintenance(self, spec: MaintenanceSpec, nodes: Mapping[str, Node]) -> MaintenancePlan:
        entries, stay_out = lined_up(spec, nodes), spec.then is Then.STAY_CORDONED
        asked = Spec.parse(spec.drain), zones(entries), spec.max_unavailable, stay_out
        plans = self._in_time(partial(self._planner.plan_many, *asked))
        return MaintenancePlan(entries, spec.max_unavailable, plans)

    def _of_node(self, spec: Spec, seconds: float) -> Plan | None:
        try:
            return self._planner.plan(spec, seconds)
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    def _in_time(self, make: Callable[[float], T]) -> T:
        """`make` is told how many seconds it has."""
        deadline = time.monotonic() + PLAN_SECONDS - WORDING_SECONDS
        future = self._pool.submit(lambda: make(deadline - time.monotonic()))
        try:
            return future.result(PLAN_SECONDS)
        except TimeoutError as error:
            future.cancel()
            raise NoPlan(f"it took more than {PLAN_SECONDS:g} s") from error
        except ApiError as error:
            raise NoPlan(error.message) from error
        except Exception as error:  # a fault in the preview must not stand in a drain's way
            log.exception("cannot plan")
            raise NoPlan("the webhook's log says why") from error

"""Making the plan for a create, within a time limit."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor

from webhook.kube.errors import ApiError
from webhook.model.selector import SelectorError, is_subdomain, parse_selector
from webhook.model.spec import Spec
from webhook.planner import Planner
from webhook.policy.plan.plan import Plan

log = logging.getLogger(__name__)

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
        future = self._pool.submit(self._make, spec, time.monotonic() + PLAN_SECONDS)
        try:
            return future.result(PLAN_SECONDS)
        except SelectorError:
            return None
        except TimeoutError as error:
            future.cancel()
            raise NoPlan(f"it took more than {PLAN_SECONDS:g} s") from error
        except ApiError as error:
            if error.code == 404:
                return None
            raise NoPlan(error.message) from error
        except Exception as error:  # a fault in the preview must not stand in a drain's way
            log.exception("cannot plan")
            raise NoPlan("the webhook's log says why") from error

    def _make(self, spec: Spec, deadline: float) -> Plan:
        parse_selector(spec.pod_selector)
        return self._planner.plan(spec, deadline - WORDING_SECONDS - time.monotonic())

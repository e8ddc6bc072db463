"""Making the plan for a create, within a time limit."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor

from webhook.kube.client import Client
from webhook.kube.cluster import Cluster, pods_on
from webhook.kube.errors import ApiError
from webhook.model.selector import SelectorError, is_subdomain, parse_selector
from webhook.model.spec import Spec, Strategy
from webhook.policy.plan.plan import Plan, make_plan

log = logging.getLogger(__name__)

# Leaves room for the permission check inside the API server's 10 s.
PLAN_SECONDS = 3.0


class NoPlan(Exception):
    pass


class Previewer:
    def __init__(self, client: Client, cluster: Cluster) -> None:
        self._client, self._cluster = client, cluster
        # Few, because each holds a node's pods in memory.
        self._pool = ThreadPoolExecutor(4, "plan")

    def plan(self, spec: Spec) -> Plan | None:
        """None if there is nothing to plan, because validation is about to refuse the spec."""
        future = self._pool.submit(self._make, spec, time.monotonic() + PLAN_SECONDS)
        try:
            return future.result(PLAN_SECONDS)
        except SelectorError:
            return None
        except TimeoutError as error:
            future.cancel()
            raise NoPlan(f"it took more than {PLAN_SECONDS:g} s") from error
        except ApiError as error:
            raise NoPlan(error.message) from error
        except Exception as error:  # a fault in the preview must not stand in a drain's way
            log.exception("cannot plan")
            raise NoPlan("the webhook's log says why") from error

    def _make(self, spec: Spec, deadline: float) -> Plan | None:
        parse_selector(spec.pod_selector)
        name, cluster = spec.node_name, self._cluster
        if not is_subdomain(name):
            return None
        for informer in cluster.informers:
            if not informer.synced.wait(deadline - time.monotonic()):
                raise TimeoutError
        node = cluster.nodes.get(name) or cluster.nodes.reread(name, PLAN_SECONDS)
        if node is None:
            return None
        pods = pods_on(self._client, name, "0", PLAN_SECONDS)
        surroundings = cluster.surroundings(pods, with_claims=spec.strategy is Strategy.SURGE)
        return make_plan(spec, node, pods, surroundings, time.time())

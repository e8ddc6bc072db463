"""A ResourceQuota."""

from collections.abc import Mapping
from dataclasses import dataclass

from webhook.model.meta import Resource
from webhook.model.selector import Requirement, Selector
from webhook.model.wire import controllers
from webhook.model.wire.common import parser


@dataclass(frozen=True, slots=True)
class Quota(Resource):
    scopes: Selector  # of a pod's `quota_scopes`
    hard: Mapping[str, str]  # quantities as written
    used: Mapping[str, str]

    @staticmethod
    @parser(controllers.Quota)
    def parse(obj: controllers.Quota) -> "Quota":
        selected = obj.spec.scope_selector.match_expressions
        scopes = (
            *(Requirement(scope, "Exists") for scope in obj.spec.scopes),
            *(Requirement(each.scope_name, each.operator, each.values) for each in selected),
        )
        return Quota(*obj.metadata.identity, Selector(scopes), obj.status.hard, obj.status.used)

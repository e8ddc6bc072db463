# This is Argo CD's health check for a Maintenance and a MaintenancePolicy. Flux does not need one.
# A policy is Healthy while it does its routine work, and Degraded when it needs a person.
# To install the check, run:
#   kubectl -n argocd patch configmap argocd-cm --patch-file examples/argocd-health.yaml
data:
  resource.customizations.health.node.cce.io_Maintenance: &check |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation and status.completionTime == nil then
      return {status = "Progressing", message = "the sidecar has not answered this spec yet"}
    end
    local holds, reasons = {}, {}
    for _, condition in ipairs(status.conditions or {}) do
      holds[condition.type] = condition.status == "True"
      reasons[condition.type] = condition.reason
    end
    local health = "Progressing"
    if holds.Stalled then
      health = "Degraded"
    elseif status.phase == "Paused" then
      health = "Suspended"
    elseif holds.Ready then
      health = "Healthy"
    elseif reasons.Ready == "NodesBlocked" then
      -- This does not pass by itself: a workload or the policy has to change.
      health = "Degraded"
    end
    return {status = health, message = status.message}
  resource.customizations.health.node.cce.io_MaintenancePolicy: *check

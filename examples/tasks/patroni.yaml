# The first of these two tasks moves Patroni's primary off a node before the node is drained. The
# second lets the next node start only when every replica streams again. Before you apply this file,
# set NAMESPACE, SELECTOR and MEMBERS in the ConfigMap, and the namespace of the Role and its binding.
#
#   kubectl drainage roll -l pool=db --before-task patroni-switchover --after-task patroni-streams
#
# The tasks call Patroni's REST API on port 8008, without TLS or a password. Patroni's members
# must be named after their pods, as they are on Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata: {name: patroni, namespace: drainage-tasks}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: drainage-task-patroni, namespace: db}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: drainage-task-patroni, namespace: db}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: drainage-task-patroni}
subjects:
  - {kind: ServiceAccount, name: patroni, namespace: drainage-tasks}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: patroni, namespace: drainage-tasks}
data:
  NAMESPACE: db
  SELECTOR: app=patroni
  MEMBERS: "3"
  SCRIPT: |
    import json, os, ssl, sys, time
    from urllib.parse import urlencode
    from urllib.request import Request, urlopen

    env, account = os.environ, "/var/run/secrets/kubernetes.io/serviceaccount"

    def host(address):
        return f"[{address}]" if ":" in address else address

    def pods():
        server = f"https://{host(env['KUBERNETES_SERVICE_HOST'])}:{env['KUBERNETES_SERVICE_PORT']}"
        query = urlencode({"labelSelector": env["SELECTOR"]})
        token = {"Authorization": "Bearer " + open(f"{account}/token").read()}
        request = Request(f"{server}/api/v1/namespaces/{env['NAMESPACE']}/pods?{query}", None, token)
        trust = ssl.create_default_context(cafile=f"{account}/ca.crt")
        return json.load(urlopen(request, timeout=10, context=trust))["items"]

    def patroni(pod, path, body=None):
        url = f"http://{host(pod['status']['podIP'])}:8008{path}"
        return urlopen(url, body and json.dumps(body).encode(), timeout=60 if body else 5).read()

    def primary_once_all_stream():
        """Returns the primary's pod and its replicas' names. Exits with 1 after a minute."""
        wanted, why = int(env["MEMBERS"]) - 1, "there is no primary"
        for _ in range(30):
            for pod in pods():
                try:
                    status = json.loads(patroni(pod, "/primary"))  # a replica answers with 503
                except (KeyError, OSError):
                    continue
                replicas = status.get("replication", ())
                names = [each["application_name"] for each in replicas if each["state"] == "streaming"]
                if len(names) >= wanted:
                    return pod, names
                why = f"{len(names)} of {wanted} replicas stream"
            time.sleep(2)
        sys.exit(why)

    primary, replicas = primary_once_all_stream()
    if sys.argv[1] == "switchover" and primary["spec"]["nodeName"] == env["NODE"]:
        away = [p["metadata"]["name"] for p in pods() if p["spec"].get("nodeName") != env["NODE"]]
        candidate = next((name for name in replicas if name in away), None)
        if candidate is None:
            sys.exit("no replica streams on another node")
        change = {"leader": primary["metadata"]["name"], "candidate": candidate}
        print(patroni(primary, "/switchover", change).decode())
        primary, replicas = primary_once_all_stream()
        if primary["spec"]["nodeName"] == env["NODE"]:
            sys.exit("the primary is still on this node")
    print(f"{primary['metadata']['name']} is the primary, and streams to {', '.join(replicas)}")
---
apiVersion: v1
kind: PodTemplate
metadata: {name: patroni-switchover, namespace: drainage-tasks}
template:
  spec:
    serviceAccountName: patroni
    containers:
      - name: switchover
        image: python:3-slim
        envFrom: [{configMapRef: {name: patroni}}]
        command: [python3, -uc, "$(SCRIPT)", switchover]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: patroni-streams, namespace: drainage-tasks}
template:
  spec:
    serviceAccountName: patroni
    containers:
      - name: check
        image: python:3-slim
        envFrom: [{configMapRef: {name: patroni}}]
        command: [python3, -uc, "$(SCRIPT)", check]

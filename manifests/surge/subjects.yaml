# Lets `namespace:` move the grant even when this overlay is built without the ServiceAccount.
namespace:
  - kind: ClusterRoleBinding
    path: subjects[]/namespace

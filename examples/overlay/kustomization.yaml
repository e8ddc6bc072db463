# An install in a namespace of your own, with your image and with Surge. Copy it beside a clone.
namespace: platform
resources:
  - ../../manifests
  - ../../manifests/surge
transformers:
  - ../../manifests/any-namespace
images:
  - {name: drainage, newName: registry.example/drainage}
# In the order given, so that each policy is there before its grant.
sortOptions: {order: fifo}

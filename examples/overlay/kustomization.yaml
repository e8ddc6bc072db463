# This overlay installs Drainage with Surge, in a namespace of your own and with your own image.
# If you copy it elsewhere, change the three paths so that they lead to a clone of this repository.
namespace: platform
resources:
  - ../../manifests
  - ../../manifests/surge
transformers:
  - ../../manifests/any-namespace
images:
  - {name: drainage, newName: registry.example/drainage}
# Keep the objects in order, so that each admission policy exists before the permission it limits.
sortOptions: {order: fifo}

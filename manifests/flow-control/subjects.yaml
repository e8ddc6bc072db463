# Lets `namespace:` move the account that each schema matches.
namespace:
  - kind: FlowSchema
    path: spec/rules[]/subjects[]/serviceAccount/namespace

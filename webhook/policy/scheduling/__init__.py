"""Where replacements can go: a model of the default scheduler's filters.

`snapshot` holds what has been read of the cluster, and `filters` turn it into each pod's rules.
`simulation` places pods under those rules, `search` tries it in many orders, and `forecast` says
what came of that.
"""

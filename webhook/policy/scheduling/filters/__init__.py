"""One file for each of the scheduler's filters. Each gives a pod's rules, with their names."""

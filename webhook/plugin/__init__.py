"""The kubectl plugin.

`main`, `commands/`, `flags` and `spec_flags` stay light, so that `--help` is quick. Each command
imports the module that does its work only when it runs.
"""

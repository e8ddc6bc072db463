"""The kubectl plugin. `main`, `commands` and `flags` stay light, so that `--help` is quick."""

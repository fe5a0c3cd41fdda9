"""The commands that the `rocsumm.commands` entry points add."""

"""The model commands, which the `rocsumm.commands` entry points add to `rocsumm`.

`rocsumm --help` imports them all, so each imports PyTorch only inside its function.
"""

"""Keep the paths of the user's machine out of what gets published: entries and model cards."""

from pathlib import Path, PureWindowsPath


def without_path(name: str) -> str:
    """Return the last part of `name` if it is a path. A hub name such as `org/model` stays whole.

    The path need not be on this machine, since a server may report one as its model's name.
    """
    local = Path(name).expanduser()
    if name and local.exists():
        return local.resolve().name
    path = PureWindowsPath(name)  # which reads both kinds of slash
    is_path = path.anchor or name.startswith(("~", ".")) or "://" in name
    return path.name if is_path else name

"""One line that is equal for two results exactly when their scores are comparable."""

from rocsumm.documents import Split
from rocsumm.sentences import SPLITTER
from rocsumm.tasks import Protocol


def signature(split: Split, protocol: Protocol) -> str:
    """The engine and the package's version stay out of it: neither changes a score."""
    parts = {
        "task": split.task.name,
        "split": split.name,
        "data": split.fingerprint,
        "protocol": protocol.version,
        "clip": f"sentence+{protocol.clip_words}w" if protocol.clip_words else "none",
        "stem": protocol.stemmer,
        "refs": protocol.reference_rule,
        "splitter": SPLITTER if "rougeLsum" in protocol.variants else "none",
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items())

"""Open a model by its name on the hub, or from a folder. Never its own code, and never a pickle."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rocsumm.atomic import protect
from rocsumm.data.locations import Locations
from rocsumm.errors import DataError
from rocsumm.reporting.formatting import quote


@contextmanager
def opening(name: str, revision: str, advice: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """The arguments for a `from_pretrained`. Whatever that raises becomes a `DataError`."""
    import transformers

    folder, offline = Path(name).expanduser(), Locations.from_environment().offline
    protect(*folder.glob("*") if folder.is_dir() else ())
    bars = transformers.logging.is_progress_bar_enabled()
    if offline or folder.is_dir() or not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        options = {"revision": revision, "local_files_only": offline, "trust_remote_code": False}
        yield str(folder) if folder.is_dir() else name, options
    except Exception as error:  # the library raises a dozen kinds, some of them its readers' own
        cause = str(error).strip().partition("\n")[0][:300]
        if offline and not folder.is_dir() and isinstance(error, OSError):
            cause = (
                "it is no folder and is not in the cache, and ROCSUMM_OFFLINE forbids a download"
            )
        details = [advice] if advice else []
        raise DataError(f"cannot open the model {quote(name)}: {cause}", *details) from error
    finally:
        if bars:
            transformers.logging.enable_progress_bar()


def is_causal(config: Any) -> bool:
    import transformers

    # BERT and its kin can be opened as causal LMs too, but were not trained as such.
    masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    opens = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    return (
        opens
        and not config.is_encoder_decoder
        and (not masked or getattr(config, "is_decoder", False))
    )


def context(config: Any) -> int:
    """How many tokens the model can read. Some, such as T5, have no limit but a habit."""
    sizes = (getattr(config, key, None) for key in ("max_position_embeddings", "n_positions"))
    return next(filter(None, sizes), 1024)


def fuse_activation(config: Any) -> None:
    """GPT-2's GELU is eight operations. This is the same function as one."""
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"

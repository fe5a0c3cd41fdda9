"""Open a model from the Hugging Face hub or from a folder, and tell what kind of model it is.

Code that ships with a model is never run, and pickled weights are never loaded.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocsumm.errors import DataError, quote
from rocsumm.files.atomic import protect
from rocsumm.files.locations import Locations

_OFFLINE = "it is no folder and not in the cache, and ROCSUMM_OFFLINE forbids a download"
_DEFAULT_CONTEXT = 1024
_SMALLEST_VOCABULARY = 10  # without its files, `transformers` makes a tokenizer of a few markers
_WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json")


@dataclass(frozen=True)
class HubModel:
    """A model on the hub or in a folder. Errors in opening it become `DataError`s."""

    name: str
    """The model's name on the hub, or the path of its folder."""
    revision: str = "main"
    """A branch, tag or commit on the hub."""
    advice: str = ""
    """A line to add to the message if the model cannot be opened."""

    @property
    def folder(self) -> Path | None:
        """The folder that `name` points to, or None if the model is on the hub."""
        path = Path(self.name).expanduser()
        return path if path.is_dir() else None

    def commit(self) -> str | None:
        """Return the hub's commit hash for `revision`, or None if the model is in a folder."""
        if self.folder:
            return None
        from huggingface_hub import hf_hub_download  # far quicker to import than `transformers`

        offline = Locations.from_environment().offline
        try:
            config = hf_hub_download(
                self.name, "config.json", revision=self.revision, local_files_only=offline
            )
        except Exception as error:  # the library raises many kinds
            online = f"it is no folder, and the hub did not give it ({type(error).__name__})"
            raise self._error(_OFFLINE if offline else online) from error
        return Path(config).parent.name  # the cache has a folder for each commit

    def config(self) -> Any:
        """Load the model's configuration."""
        return self._load("AutoConfig")

    def tokenizer(self, *, with_end: bool = False, **settings: Any) -> Any:
        """Load the model's fast tokenizer. With `with_end`, it must have an end-of-text token.

        `settings` are passed on to `from_pretrained`.
        """
        tokenizer = self._load("AutoTokenizer", **settings)
        if not tokenizer.is_fast or len(tokenizer) < _SMALLEST_VOCABULARY:
            raise self._error("it needs a tokenizer.json")
        if with_end and tokenizer.eos_token_id is None:
            raise self._error("its tokenizer.json needs an end-of-text token")
        return tokenizer

    def network(self, config: Any = None, kind: str = "", dtype: str = "float32") -> Any:
        """Load the network with its weights.

        `kind` names a class of `transformers`, such as "AutoModel". By default the network is
        loaded as a language model.
        """
        config = config or self.config()
        network, report = self._load(
            kind or language_model_class(config),
            config=config,
            use_safetensors=True,
            dtype=dtype,
            output_loading_info=True,
        )
        # The library fills missing weights with random ones, so refuse them. A missing pooler
        # is allowed.
        missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))
        if missing:
            raise self._error(f"its weights lack {missing[0]}, so it is another kind of model")
        return network

    def check_weights(self) -> None:
        """Check that the model has usable weights, without downloading them.

        A model in a folder is loaded. A model on the hub need only have a safetensors file.
        """
        if self.folder:
            self.network()
            return
        with self._opening() as (transformers, options):
            has_file = transformers.utils.has_file
            if not any(has_file(self.name, file, **options) for file in _WEIGHT_FILES):
                raise OSError("it has no weights in the safetensors format")

    def _load(self, kind: str, **settings: Any) -> Any:
        """Call `from_pretrained` of the class of `transformers` that `kind` names."""
        folder = self.folder
        if folder:
            protect(*folder.glob("*"))  # no output of this command may overwrite them
        with self._opening() as (transformers, options):
            place = str(folder) if folder else self.name
            load = getattr(transformers, kind).from_pretrained
            return load(place, trust_remote_code=False, **options, **settings)

    @contextmanager
    def _opening(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Yield the `transformers` module, and the keyword arguments for loading this model.

        Any error inside the block becomes a `DataError`.
        """
        offline = Locations.from_environment().offline
        may_download = not offline and not self.folder
        try:
            with quiet_transformers(bars=may_download and sys.stderr.isatty()) as transformers:
                yield transformers, {"revision": self.revision, "local_files_only": offline}
        except Exception as error:  # the library raises a dozen kinds, some of them its readers'
            cause = str(error).strip().partition("\n")[0][:300]
            if offline and not self.folder and isinstance(error, OSError):
                cause = _OFFLINE
            raise self._error(cause) from error

    def _error(self, cause: str) -> DataError:
        details = [self.advice] if self.advice else []
        return DataError(f"cannot open the model {quote(self.name)}: {cause}", *details)


@contextmanager
def quiet_transformers(bars: bool = False) -> Iterator[Any]:
    """Yield `transformers` with its warnings off, and with no progress bars unless `bars`."""
    import transformers

    log = transformers.logging
    verbosity = log.get_verbosity()
    had_bars = log.is_progress_bar_enabled()
    log.set_verbosity_error()
    if not bars:
        log.disable_progress_bar()
    try:
        yield transformers
    finally:
        log.set_verbosity(verbosity)
        if had_bars:
            log.enable_progress_bar()


def cache_keyword() -> str:
    """Name the argument that takes a model's key-value cache in the installed `transformers`."""
    import inspect

    from transformers import GenerationMixin

    parameters = inspect.signature(GenerationMixin.prepare_inputs_for_generation).parameters
    return "cache" if "cache" in parameters else "past_key_values"


def language_model_class(config: Any) -> str:
    """Name the class of `transformers` that loads this model to generate text."""
    return "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"


def is_seq2seq(config: Any) -> bool:
    """Tell whether the model is an encoder-decoder from text to text, which Whisper is not."""
    import transformers

    text_to_text = type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
    return text_to_text and config.is_encoder_decoder


def is_causal(config: Any) -> bool:
    """Tell whether the model is a decoder-only, left-to-right language model."""
    import transformers

    if config.is_encoder_decoder or type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return False
    if type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        # BERT and its kin can be opened as causal LMs too, but were seldom trained as such.
        return bool(getattr(config, "is_decoder", False))
    return True


def context(config: Any) -> int:
    """Find how many tokens the model can read, or assume 1,024 if its configuration is silent."""
    text_config = config.get_text_config()  # a model that also reads images nests it
    for key in ("max_position_embeddings", "n_positions"):
        if size := getattr(text_config, key, None):
            return int(size)
    return _DEFAULT_CONTEXT


def fuse_activation(config: Any) -> None:
    """Change the configuration to compute GPT-2's GELU in one operation instead of eight."""
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"

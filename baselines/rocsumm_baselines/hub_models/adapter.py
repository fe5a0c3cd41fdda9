"""Read a folder with a `peft` adapter, and the settings that `export` keeps beside the adapter."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomli_w

from rocsumm.errors import DataError, InputError, check_format, naming_source
from rocsumm.files.atomic import protect, write_text
from rocsumm.files.readers.text_file import read_text
from rocsumm.files.toml_file import read_toml
from rocsumm.llm.hub import HubModel
from rocsumm_baselines.hub_models.prompt import Prompt
from rocsumm_baselines.hub_models.settings import ChatData
from rocsumm_baselines.shared.lm.settings import Search
from rocsumm_baselines.shared.settings import parse_section

_CONFIG = "adapter_config.json"
_WEIGHTS = "adapter_model.safetensors"
_DEFAULTS = "rocsumm.toml"  # written by `export`; the two files above are peft's
_DEFAULTS_FORMAT = 1
# Like aLoRA, these kinds of adapter work only inside peft's wrapper of the network. `apply_to`
# returns the network without that wrapper, so it refuses them.
_STEERED_KINDS = {"POLY": "Poly", "XLORA": "X-LoRA"}


@dataclass(frozen=True)
class AdapterDefaults:
    """The prompt and the decoding settings of the run that an adapter was exported from.

    `predict` uses them by default for that adapter.
    """

    prompt: Prompt
    decode: Search

    def write(self, folder: Path) -> None:
        """Write the prompt and the decoding settings into an adapter's folder."""
        data = {
            "prompt": self.prompt.template,
            "system": self.prompt.system,
            "source_tokens": self.prompt.source_tokens,
        }
        table = {"format": _DEFAULTS_FORMAT, "data": data, "decode": asdict(self.decode)}
        write_text(folder / _DEFAULTS, tomli_w.dumps(table))

    @classmethod
    def read(cls, folder: Path) -> "AdapterDefaults | None":
        """Read the defaults from a folder, or return None if `export` did not write the folder."""
        file = folder.expanduser() / _DEFAULTS
        if not file.is_file():
            return None
        with naming_source(str(file)):
            table = read_toml(file)
            try:
                check_format(table["format"], _DEFAULTS_FORMAT)
                data = parse_section(ChatData, "data", table["data"])
                decode = parse_section(Search, "decode", table["decode"])
            except (KeyError, TypeError):
                raise InputError("it is damaged; export the run again") from None
        prompt = Prompt(
            data.prompt, chat=True, source_tokens=data.source_tokens, system=data.system
        )
        return cls(prompt, decode)


@dataclass(frozen=True)
class Adapter:
    """A folder with a `peft` adapter, from `rocsumm export` or elsewhere, and its base model."""

    folder: Path
    base_name: str
    base_revision: str

    @classmethod
    def open(cls, name: str) -> "Adapter | None":
        """Open the adapter in the folder `name`, or return None if it is no adapter's folder."""
        folder = Path(name).expanduser()
        if not (folder / _CONFIG).is_file():
            return None
        protect(*folder.glob("*"))
        try:
            config = json.loads(read_text(folder / _CONFIG))
            base = config["base_model_name_or_path"]
        except (ValueError, KeyError, TypeError, RecursionError):
            base = None
        if not base:
            raise InputError(f"{folder / _CONFIG} must be JSON, with a base_model_name_or_path")
        if not (folder / _WEIGHTS).is_file():  # peft would open a pickle, or ask the hub
            raise InputError(f"{folder} has no {_WEIGHTS}")
        return cls(folder, str(base), str(config.get("revision") or "main"))

    @property
    def has_tokenizer(self) -> bool:
        """Whether the folder has a tokenizer, which then replaces the base's."""
        return (self.folder / "tokenizer.json").is_file()

    def base(self, revision: str) -> HubModel:
        """Return the base model at this revision. `main` means the one that the adapter names."""
        if revision == "main":
            revision = self.base_revision
        advice = f"It is the base that {self.folder / _CONFIG} names"
        return HubModel(self.base_name, revision, advice)

    def apply_to(self, network: Any, vocabulary_size: int) -> Any:
        """Put the adapter's layers into the base network, and return that network.

        The adapter is not merged into the base's weights, since bf16 would round its small updates
        away.
        """
        import peft

        if vocabulary_size > network.get_input_embeddings().num_embeddings:  # tokens were added
            network.resize_token_embeddings(vocabulary_size, mean_resizing=False)
        try:
            config = peft.PeftConfig.from_pretrained(str(self.folder))
            if config.is_prompt_learning:
                raise ValueError("it learned a prompt, and only adapters of weights are run")
            is_alora = getattr(config, "alora_invocation_tokens", None)
            kind = "aLoRA" if is_alora else _STEERED_KINDS.get(config.peft_type or "")
            if kind:
                raise ValueError(
                    f"an adapter of the kind {kind} works only inside peft's own `generate`. "
                    "Put it behind a server, and ask that with openai:MODEL"
                )
            adapted = peft.PeftModel(network, config)
            report = adapted.load_adapter(str(self.folder), "default", torch_device="cpu")
            misfits = [*report.missing_keys, *report.unexpected_keys]
            if misfits:
                raise ValueError(f"its weights do not fit {self.base_name}, such as {misfits[0]}")
        except Exception as error:  # the library raises many kinds
            cause = " ".join(str(error).split())[:300]
            raise DataError(f"cannot open the adapter in {self.folder}: {cause}") from error
        return adapted.get_base_model()

"""Fine-tune a chat model with a LoRA adapter from `peft`. The loss is on its reply alone.

`ChatFramer` builds the chats, `ChatSpec` is what a run stores about the base model, and `ChatLora`
is the model that is trained.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor

from rocsumm.errors import InputError
from rocsumm.files.atomic import sha256_of
from rocsumm.llm.devices import chosen_device
from rocsumm.llm.hub import HubModel, is_causal
from rocsumm.tasks import get_task
from rocsumm.tasks.documents import fingerprint
from rocsumm_baselines.hub_models.prompt import Prompt
from rocsumm_baselines.hub_models.prompt_encoder import PromptEncoder
from rocsumm_baselines.hub_models.settings import ChatData, LoraSettings
from rocsumm_baselines.shared.batching import Arrays, Shard
from rocsumm_baselines.shared.lm.data_module import ArticleDataModule
from rocsumm_baselines.shared.lm.pairs import Framer, Pair, decoder_arrays
from rocsumm_baselines.shared.lm.search import Prompts, beam_search
from rocsumm_baselines.shared.lm.settings import Framing, Search
from rocsumm_baselines.shared.lm.spec import ModelSpec, load_base
from rocsumm_baselines.shared.lm.summarizer import HubSummarizer, logits_at
from rocsumm_baselines.shared.lm.tokenizer import HubTokenizer
from rocsumm_baselines.shared.model import Batch, has_bf16
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.shared.tokenization import NETWORK


class ChatFramer(Framer):
    """Tokenises a source text as the user's turn of a chat, and its summary as the assistant's."""

    def __init__(self, encoder: PromptEncoder, framing: Framing) -> None:
        super().__init__(encoder.tokenizer, encoder.context, framing)
        assert encoder.chat
        self._encoder = encoder
        self._chat = encoder.chat

    def source_room(self, summary_tokens: int) -> int:
        empty = self._encoder.encode("", summary_tokens)
        return min(empty.source_limit, self._context - summary_tokens - len(empty.tokens))

    def prompts(self, texts: Sequence[str], summary_tokens: int) -> list[list[int]]:
        return [self._encoder.encode(text, summary_tokens).tokens for text in texts]

    def targets(self, summaries: Sequence[str]) -> list[list[int]]:
        return [self._chat.answer_tokens(summary.strip()) for summary in summaries]


@dataclass(frozen=True)
class Chat:
    """What a run stores about its chat model, so that it is always prompted in the same way."""

    prompt: str
    """The user's turn, with `{text}` where the source goes."""
    template: Any
    """The tokenizer's chat template."""
    special_tokens: Mapping[str, Any]
    """The tokenizer's special tokens by role, such as `eos_token`, which the template uses."""
    base_weights: str
    """A digest of the weights in the folder `model.base`. A hub model is pinned by its commit."""


@dataclass(frozen=True)
class ChatSpec(ModelSpec):
    """A chat model without its weights, and the prompt that its adapter is trained on."""

    chat: Chat = field(kw_only=True)

    @classmethod
    def of_base(cls, settings: LoraSettings, data: ChatData) -> "ChatSpec":
        """Read the tokenizer, configuration and chat template of the chat model `model.base`."""
        advice = "model.base must be a chat model"
        revision = HubModel(settings.base, settings.revision, advice).commit() or settings.revision
        base = HubModel(settings.base, revision, advice)
        config = base.config()
        if not is_causal(config):
            load_base(base.name, revision, encoder_decoder=False)  # raises, naming other recipes
        tokenizer = base.tokenizer(with_end=True)
        if not tokenizer.chat_template:
            raise InputError(
                f"model.base must be a chat model, and {base.name} has no chat template; "
                "the transformer-lm recipes can fine-tune it"
            )
        chat = Chat(
            prompt=data.prompt or get_task(data.task).prompt,
            template=tokenizer.chat_template,
            special_tokens=tokenizer.special_tokens_map,
            base_weights=_weights_fingerprint(base.name),
        )
        return cls(HubTokenizer.from_transformers(tokenizer), config, revision, chat=chat)

    @classmethod
    def from_files(cls, files: Mapping[str, str]) -> "ChatSpec":
        spec = ModelSpec.from_files(files)
        chat = Chat(**json.loads(files[NETWORK])["chat"])
        return cls(spec.tokenizer, spec.config, spec.revision, chat=chat)

    @property
    def files(self) -> Mapping[str, str]:
        files = super().files
        stored = json.loads(files[NETWORK]) | {"chat": asdict(self.chat)}
        return {**files, NETWORK: json.dumps(stored, indent=2) + "\n"}

    def transformers_tokenizer(self) -> Any:
        """Rebuild the base's tokenizer as a `transformers` object, with its chat template."""
        return transformers.PreTrainedTokenizerFast(
            tokenizer_object=Tokenizer.from_str(self.tokenizer.serialized),
            chat_template=self.chat.template,
            **self.chat.special_tokens,
        )

    def prompt(self, data: ChatData) -> Prompt:
        """Return the prompt that the adapter is trained on."""
        return Prompt(
            self.chat.prompt, chat=True, source_tokens=data.source_tokens, system=data.system
        )

    def framer(self, data: ChatData) -> ChatFramer:
        """Make the `ChatFramer` that tokenises sources and summaries with the run's prompt."""
        tokenizer = self.transformers_tokenizer()
        encoder = PromptEncoder("model.base", tokenizer, self.config, self.prompt(data))
        return ChatFramer(encoder, data)


class ChatDataModule(ArticleDataModule):
    """Sources and summaries for a chat model."""

    @staticmethod
    def spec(recipe: Recipe[ChatData, LoraSettings], texts: Iterable[str]) -> ModelSpec:
        return ChatSpec.of_base(recipe.model, recipe.data)

    @staticmethod
    def framer(spec: ChatSpec, data: ChatData) -> Framer:
        return spec.framer(data)


class ChatLora(HubSummarizer):
    """A frozen chat model with a trainable adapter. A checkpoint holds only the adapter."""

    spec: ChatSpec

    def __init__(self, settings: LoraSettings, spec: ChatSpec, data: ChatData) -> None:
        super().__init__(settings, spec, spec.framer(data))
        self.prompt = spec.prompt(data)
        config = peft.LoraConfig(
            task_type="CAUSAL_LM",
            r=settings.rank,
            lora_alpha=settings.alpha,
            lora_dropout=settings.dropout,
            target_modules=list(settings.targets) or "all-linear",
        )
        network = _load_base_network(settings, spec)
        if settings.gradient_checkpointing:
            # The releases of transformers that we support have one name or the other.
            enable = getattr(network, "activation_checkpointing_enable", None)
            enable = enable or network.gradient_checkpointing_enable
            enable({"use_reentrant": False})
        try:
            self.adapted: Any = peft.get_peft_model(network, config)
        except ValueError as error:
            raise InputError(f"model.targets: {str(error).splitlines()[0][:300]}") from None

    @property
    def network(self) -> Any:
        """The `transformers` model, with the adapter's layers in it."""
        return self.adapted.get_base_model()

    def weights(self) -> dict[str, Tensor]:
        """Return the adapter's weights, without those of the base."""
        return {name: w.detach() for name, w in self.named_parameters() if w.requires_grad}

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        if weights.keys() != self.weights().keys():
            raise RuntimeError("these are another adapter's weights")
        self.load_state_dict(weights, strict=False)

    def arrays(self, pairs: Sequence[Pair], shard: Shard) -> Arrays:
        return decoder_arrays(pairs, shard)

    def logits(self, batch: Batch) -> Tensor:
        # No mask is needed: the padding comes last, where a causal network cannot see it.
        return logits_at(batch["index"], self.network, input_ids=batch["tokens"]).float()

    def complete(self, prompts: Prompts, search: Search) -> list[str]:
        return beam_search(self.network, self.spec.tokenizer, prompts, search)


def _load_base_network(settings: LoraSettings, spec: ChatSpec) -> Any:
    """Load the network `model.base`. Refuse a folder whose weights changed since the run began."""
    if torch.get_default_device().type == "meta":  # a sweep only checks the recipe
        return spec.new_network()
    if _weights_fingerprint(settings.base) != spec.chat.base_weights:
        raise InputError(
            f"the weights in {settings.base} are missing, or not those that the adapter was "
            "trained on. Put them back"
        )
    device = torch.device(chosen_device())
    in_bf16 = device.type == "cuda" and has_bf16(device)  # the adapter stays in fp32
    dtype = "bfloat16" if in_bf16 else "float32"
    return HubModel(settings.base, spec.revision).network(dtype=dtype)


def _weights_fingerprint(base: str) -> str:
    """Return a digest of a model folder's weights. For a hub name, the digest is a constant."""
    files = sorted(Path(base).glob("*.safetensors"))
    return fingerprint([file.name, sha256_of(file)] for file in files)

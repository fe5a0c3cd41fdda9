"""The data for pre-training a language model on a user's text (Khandelwal et al., section 2)."""

import hashlib
import math
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from rocsumm.errors import InputError, naming_source
from rocsumm.files.locations import DataDir
from rocsumm.files.readers.text_file import read_paragraphs
from rocsumm_baselines.shared.batching import Rows
from rocsumm_baselines.shared.data_module import DataModule, Validation
from rocsumm_baselines.shared.lm.pairs import Pair, PairCorpus
from rocsumm_baselines.shared.lm.settings import Search
from rocsumm_baselines.shared.lm.spec import ModelSpec
from rocsumm_baselines.shared.lm.summarizer import HubSummarizer
from rocsumm_baselines.shared.lm.tokenizer import HubTokenizer
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.shared.tokenization import well_formed
from rocsumm_baselines.transformer_lm.data import causal_spec
from rocsumm_baselines.transformer_lm.settings import LMSettings, TextData

# Each validation logs a sample: a few held-out tokens, and the model's continuation of them.
_SAMPLE_PROMPT_TOKENS = 8
_SAMPLE_TOKENS = 24
_HIGHEST_LOSS = 50  # a higher loss counts as this in the perplexity, which would overflow


class PretrainingDataModule(DataModule):
    """Cuts plain text into blocks of tokens, and validates on the last blocks."""

    recipe: Recipe[TextData, LMSettings]
    unit = "documents"

    def __init__(self, recipe: Recipe[TextData, LMSettings], data_dir: DataDir) -> None:
        super().__init__(recipe, data_dir)
        if not recipe.data.text:
            raise InputError("name the text to learn from: --set data.text=FILE_OR_FOLDER")
        path = Path(recipe.data.text).expanduser()
        self._files = [path]
        if path.is_dir():
            self._files = sorted([*path.rglob("*.txt"), *path.rglob("*.txt.gz")])
        self._held_out: list[Pair] = []  # `corpus` fills it

        digest = hashlib.sha256()
        self._document_count = 0
        for documents in self._documents_by_file():
            self._document_count += len(documents)
            digest.update("".join(well_formed(text) + "\0" for text in documents).encode())
        self._fingerprint = digest.hexdigest()[:12]
        if not self._document_count:
            where = " in .txt or .txt.gz files" if path.is_dir() else ""
            raise InputError(f"{path} holds no text{where}")

    def describe(self) -> dict[str, object]:
        return {self.unit: self._document_count, "fingerprint": self._fingerprint, "warnings": []}

    def new_vocabulary(self) -> ModelSpec:
        return causal_spec(self.recipe.model, chain.from_iterable(self._documents_by_file()))

    def corpus(self, vocabulary: ModelSpec) -> PairCorpus:
        data = self.recipe.data
        size = data.block_tokens
        if size > vocabulary.context:
            raise InputError(f"data.block_tokens is over the model's {vocabulary.context:,}")
        tokens = self._all_tokens(vocabulary.tokenizer)
        # A block's prompt is only the token before it, so the loss is on all of its tokens.
        blocks = [
            Pair(tokens[start : start + 1], tokens[start + 1 : start + 1 + size])
            for start in range(0, len(tokens) - 1, size)
        ]
        if len(blocks) < 2:
            raise InputError(
                f"{data.text} is {len(tokens):,} tokens, too few for a block of {size:,} to train "
                "on and one to validate on; give more text, or lower data.block_tokens"
            )
        held_out_count = max(1, min(data.valid_blocks, len(blocks) // 10))
        self._held_out = blocks[-held_out_count:]
        return PairCorpus(blocks[:-held_out_count], self.recipe.train)

    def validate(self, model: HubSummarizer) -> Validation:
        train = self.recipe.train
        loss = model.mean_loss(self._held_out, train.batch_size // train.accumulate)
        figures = {"loss": loss, "perplexity": math.exp(min(loss, _HIGHEST_LOSS))}
        prompt = self._held_out[0].target[:_SAMPLE_PROMPT_TOKENS].tolist()
        search = Search(beams=1, max_tokens=min(_SAMPLE_TOKENS, model.spec.context - len(prompt)))
        [continuation] = model.complete([prompt], search)
        sample = f"{model.spec.tokenizer.decode(prompt)} ... {continuation}"
        return Validation(-loss, figures, sample)

    def _all_tokens(self, tokenizer: HubTokenizer) -> Rows:
        """Tokenise the whole text as one array, with an end token before each document."""
        arrays = []
        for documents in self._documents_by_file():
            file_tokens = []
            for ids in tokenizer.encode(documents):
                file_tokens += [tokenizer.end, *ids]
            arrays.append(np.array(file_tokens, np.int32))
        return np.concatenate(arrays)

    def _documents_by_file(self) -> Iterator[list[str]]:
        """Yield each file's documents, so that only one file's text is in memory at a time."""
        for file in self._files:
            with naming_source(str(file)):
                documents = read_paragraphs(file)
            yield documents

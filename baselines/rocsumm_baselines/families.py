"""The kinds of model that a recipe can name. Their code is imported only to train or to run one."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from rocsumm_baselines.meansum.settings import MeanSumSettings
from rocsumm_baselines.seq2seq.settings import Seq2SeqData, Seq2SeqSettings
from rocsumm_baselines.summae.settings import SummAESettings
from rocsumm_baselines.training.settings import Data, Decoding
from rocsumm_baselines.transformer_lm.settings import (
    ArticleData,
    EncoderDecoderSettings,
    LMSettings,
    Search,
    TextData,
)


@dataclass(frozen=True)
class Family:
    settings: type[Any]
    module: str
    name: str
    data: type[Any] = Data
    decoding: type[Any] = Decoding
    material: str = "rocsumm_baselines.training.story_material:StoryMaterial"
    vocabulary: str = "rocsumm_baselines.training.vocabulary:Vocabulary"
    metric: str = "rouge1.recall"
    """The score on valid, unless `train.best_by` says otherwise."""

    def model_class(self) -> Any:
        return resolve_name(f"{self.module}:{self.name}")

    def material_class(self) -> Any:
        return resolve_name(self.material)

    def vocabulary_class(self) -> Any:
        return resolve_name(self.vocabulary)


_LM = "rocsumm_baselines.transformer_lm"
_ON_ARTICLES: dict[str, Any] = {
    "data": ArticleData,
    "decoding": Search,
    "material": f"{_LM}.articles:Articles",
    "vocabulary": f"{_LM}.blueprint:Blueprint",
    "metric": "rouge2.f1",
}
_ON_TEXT: dict[str, Any] = _ON_ARTICLES | {
    "data": TextData,
    "material": f"{_LM}.own_text:OwnText",
    "metric": "log-likelihood per token",
}
_ON_PAIRS: dict[str, Any] = _ON_ARTICLES | {
    "data": Seq2SeqData,
    "material": "rocsumm_baselines.seq2seq.data:Seq2SeqPairs",
}

FAMILIES = {
    "summae": Family(SummAESettings, "rocsumm_baselines.summae.model", "SummAE"),
    "meansum": Family(MeanSumSettings, "rocsumm_baselines.meansum.model", "MeanSum"),
    "transformer-lm": Family(LMSettings, f"{_LM}.model", "TransformerLM", **_ON_ARTICLES),
    "encoder-decoder": Family(
        EncoderDecoderSettings, f"{_LM}.encoder_decoder", "EncoderDecoder", **_ON_ARTICLES
    ),
    "seq2seq": Family(Seq2SeqSettings, "rocsumm_baselines.seq2seq.model", "Seq2Seq", **_ON_PAIRS),
    "pretrain": Family(LMSettings, f"{_LM}.model", "TransformerLM", **_ON_TEXT),
}

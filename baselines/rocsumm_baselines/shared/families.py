"""The table of model families: the kinds of model that a recipe's `family` can name.

A family's classes are given by name and imported on first use. So recipes load without PyTorch,
and the shared code imports no model.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

Part = Literal[
    "data_settings", "model_settings", "decode_settings", "data_module", "vocabulary", "model"
]


@dataclass(frozen=True)
class Family:
    """The classes that make up one kind of model, each as `module:Class` within this package."""

    data_settings: str
    """The class of a recipe's `[data]`. The modules of settings must not import PyTorch."""
    model_settings: str
    """The class of a recipe's `[model]`."""
    decode_settings: str
    """The class of a recipe's `[decode]`."""
    data_module: str
    """The `DataModule` that reads the training and validation data."""
    vocabulary: str
    """The `Vocabulary` class that reads a run folder's tokenizer."""
    model: str
    """The class that is trained: a `Model`, except in the family `RANKER`."""
    metric: str
    """The validation score that chooses the best weights, unless `train.best_by` names another."""

    def load(self, part: Part) -> Any:
        """Import one of the family's classes."""
        return resolve_name(f"rocsumm_baselines.{getattr(self, part)}")


RANKER = "sentence-ranker"
"""The only family whose model is not a PyTorch `Model`. It has its own code to train and load."""

FAMILIES = {
    "summae": Family(
        data_settings="story_models.settings:Data",
        model_settings="story_models.settings:SummAESettings",
        decode_settings="story_models.settings:Decoding",
        data_module="story_models.data:StoryDataModule",
        vocabulary="story_models.tokenizer:StoryTokenizer",
        model="story_models.summae:SummAE",
        metric="rouge1.recall",
    ),
    "meansum": Family(
        data_settings="story_models.settings:Data",
        model_settings="story_models.settings:MeanSumSettings",
        decode_settings="story_models.settings:Decoding",
        data_module="story_models.data:StoryDataModule",
        vocabulary="story_models.tokenizer:StoryTokenizer",
        model="story_models.meansum:MeanSum",
        metric="rouge1.recall",
    ),
    "transformer-lm": Family(
        data_settings="shared.lm.settings:ArticleData",
        model_settings="transformer_lm.settings:LMSettings",
        decode_settings="shared.lm.settings:Search",
        data_module="transformer_lm.data:CausalDataModule",
        vocabulary="shared.lm.spec:ModelSpec",
        model="transformer_lm.model:TransformerLM",
        metric="rouge2.f1",
    ),
    "encoder-decoder": Family(
        data_settings="shared.lm.settings:ArticleData",
        model_settings="transformer_lm.settings:EncoderDecoderSettings",
        decode_settings="shared.lm.settings:Search",
        data_module="transformer_lm.data:CausalDataModule",
        vocabulary="shared.lm.spec:ModelSpec",
        model="transformer_lm.encoder_decoder:EncoderDecoder",
        metric="rouge2.f1",
    ),
    "seq2seq": Family(
        data_settings="hub_models.settings:Seq2SeqData",
        model_settings="hub_models.settings:Seq2SeqSettings",
        decode_settings="shared.lm.settings:Search",
        data_module="hub_models.seq2seq:Seq2SeqDataModule",
        vocabulary="shared.lm.spec:ModelSpec",
        model="hub_models.seq2seq:Seq2Seq",
        metric="rouge2.f1",
    ),
    "chat-lora": Family(
        data_settings="hub_models.settings:ChatData",
        model_settings="hub_models.settings:LoraSettings",
        decode_settings="shared.lm.settings:Search",
        data_module="hub_models.chat_lora:ChatDataModule",
        vocabulary="hub_models.chat_lora:ChatSpec",
        model="hub_models.chat_lora:ChatLora",
        metric="rouge2.f1",
    ),
    "pretrain": Family(
        data_settings="transformer_lm.settings:TextData",
        model_settings="transformer_lm.settings:LMSettings",
        decode_settings="shared.lm.settings:Search",
        data_module="transformer_lm.pretraining:PretrainingDataModule",
        vocabulary="shared.lm.spec:ModelSpec",
        model="transformer_lm.model:TransformerLM",
        metric="log-likelihood per token",
    ),
    RANKER: Family(
        data_settings="sentence_ranker.settings:RankerData",
        model_settings="sentence_ranker.settings:RankerSettings",
        decode_settings="sentence_ranker.settings:Selection",
        data_module="sentence_ranker.data:RankerDataModule",
        vocabulary="sentence_ranker.vocabulary:WordCounts",
        model="sentence_ranker.model:SentenceRanker",
        metric="rouge2.f1",
    ),
}

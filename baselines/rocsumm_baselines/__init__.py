"""The reference models of rocsumm. Training or loading one needs the `models` extra.

`story_models/`, `transformer_lm/`, `hub_models/` and `sentence_ranker/` hold the models, and
`shared/` what they have in common. `training/`, `inference/` and `sweep/` run them, and `recipes/`
has their settings.
"""

from rocsumm_baselines.inference.loading import TrainedModel, load_run

__all__ = ["TrainedModel", "load_run"]

"""The reference models of rocsumm. Training or loading one needs the `models` extra."""

from rocsumm_baselines.inference.loading import TrainedModel, load_run

__all__ = ["TrainedModel", "load_run"]

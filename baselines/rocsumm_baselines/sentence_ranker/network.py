"""The network that scores a sentence, as plain arrays. It needs scikit-learn only to be fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocsumm.stats.arrays import Floats


@dataclass(frozen=True)
class Network:
    """A perceptron with one hidden layer of ReLUs, which reads standardised features."""

    feature_means: Floats
    feature_scales: Floats
    hidden_weights: Floats
    """The hidden layer's weights, in the shape (feature, unit)."""
    hidden_biases: Floats
    output_weights: Floats
    output_bias: Floats

    @classmethod
    def from_fitted(cls, scaler: Any, regressors: Sequence[Any]) -> Self:
        """Build one network that standardises as `scaler` does, and averages the `regressors`.

        They are a fitted `StandardScaler` and fitted `MLPRegressor`s. The network has the hidden
        units of all the regressors side by side.
        """
        output_weights = np.concatenate([each.coefs_[1][:, 0] for each in regressors])
        return cls(
            feature_means=scaler.mean_,
            feature_scales=scaler.scale_,
            hidden_weights=np.hstack([each.coefs_[0] for each in regressors]),
            hidden_biases=np.concatenate([each.intercepts_[0] for each in regressors]),
            output_weights=output_weights / len(regressors),
            output_bias=np.mean([each.intercepts_[1] for each in regressors], axis=0),
        )

    @property
    def parameters(self) -> int:
        """How many weights and biases were fitted."""
        fitted = (self.hidden_weights, self.hidden_biases, self.output_weights, self.output_bias)
        return sum(array.size for array in fitted)

    def scores(self, rows: Floats) -> Floats:
        """Score each row of features. Higher is better."""
        standardised = (rows - self.feature_means) / self.feature_scales
        hidden = np.maximum(standardised @ self.hidden_weights + self.hidden_biases, 0)
        scores: Floats = hidden @ self.output_weights + self.output_bias
        return scores

"""Measure and draw how far apart SummAE's latent vectors (z) of sentences and paragraphs lie.

The SummAE paper calls their separation "segregation" (section 4.1), and draws it in its figure 3.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rocsumm.report import plots
from rocsumm.stats.arrays import Floats
from rocsumm.tasks.documents import Document
from rocsumm_baselines.story_models.summae import SummAE


@dataclass(frozen=True)
class Latents:
    """The vectors z that SummAE's encoder makes of some stories, in two arrays (story, latent)."""

    sentences: Floats
    """The z of one sentence of each story."""
    paragraphs: Floats
    """The z of each whole story."""

    @classmethod
    def of(cls, model: SummAE, stories: Sequence[Document]) -> "Latents":
        """Encode each story, and one of its sentences.

        That is the first sentence of the first story, the second of the second, and so on in a
        cycle.
        """
        sentences = [
            story.sentences[number % len(story.sentences)] for number, story in enumerate(stories)
        ]
        return cls(_encode(model, sentences), _encode(model, [story.text for story in stories]))

    def probe_accuracy(self) -> float:
        """Return how well a linear classifier tells a sentence's z from a paragraph's.

        The figure is its cross-validated accuracy, in percent. 50 is chance.
        """
        stories = len(self.sentences)
        scores = cross_val_score(
            make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000)),
            np.vstack([self.sentences, self.paragraphs]),
            np.repeat([0, 1], stories),
            groups=np.tile(np.arange(stories), 2),  # a story and its sentence are in the same fold
            cv=GroupKFold(5),
        )
        return 100 * float(scores.mean())

    def separation(self) -> float:
        """Return the distance between the sentences' and the paragraphs' mean z, over their spread.

        `probe_accuracy` is perfect both for a small constant offset and for two distant clusters.
        This figure is small for the offset, and large for the clusters.
        """
        gap = np.linalg.norm(self.sentences.mean(axis=0) - self.paragraphs.mean(axis=0))
        spread = np.sqrt((self.sentences.var(axis=0) + self.paragraphs.var(axis=0)).sum() / 2)
        return float(gap / max(spread, 1e-12))

    def draw(self, title: str, format: str) -> bytes:
        """Draw a t-SNE plot of all the vectors, and return the image in this file format."""
        vectors = np.vstack([self.sentences, self.paragraphs])
        points = TSNE(perplexity=min(30, len(vectors) // 3), random_state=0).fit_transform(vectors)
        sentence_points, paragraph_points = np.split(points, 2)
        series = [
            ("Sentences", sentence_points, "o", plots.SERIES[0]),
            ("Paragraphs", paragraph_points, "^", plots.SERIES[1]),
        ]
        with plots.plot(4.6, 4.6) as axes:
            for label, xy, marker, color in series:
                axes.plot(*xy.T, marker, color=color, markersize=3, alpha=0.7, label=label)
            axes.set(title=plots.legend_label(title), xticks=[], yticks=[], xlabel="t-SNE of z")
            plots.legend_below(axes)
            return plots.rendered(axes, format)


@torch.no_grad()
def _encode(model: SummAE, texts: Sequence[str]) -> Floats:
    z = model.eval().encode(model.tokenized(texts, model.data.paragraph_tokens))
    return z.cpu().double().numpy()

"""MT activity rebuilt as weights × activity, and its three scores."""

from dataclasses import dataclass

import numpy as np

from analysis.mstd.models import Model
from analysis.mstd.objectives import OBJECTIVES, score


@dataclass(frozen=True)
class Reconstruction:
    """Each objective's mean over the networks, with the first network's weights and activity."""

    scores: dict[str, float]
    weights: np.ndarray
    activity: np.ndarray


def reconstruct(model: Model, responses: np.ndarray, mt: np.ndarray) -> Reconstruction:
    """Score each network alone on `mt` (stimuli, MT units), given the pooled responses to it."""
    activities = model.by_network(responses)
    rebuilt = (r @ weights.T for r, weights in zip(activities, model.weights, strict=True))
    scores = np.mean([[score(mt, each, name) for name in OBJECTIVES] for each in rebuilt], axis=0)
    by_name: dict[str, float] = dict(zip(OBJECTIVES, scores.tolist(), strict=True))
    return Reconstruction(by_name, model.weights[0], activities[0])

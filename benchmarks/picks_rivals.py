"""What a user would do instead of our picks: margin sampling, and scikit-activeml's strategies."""

import warnings

import numpy as np
from head_peers import PEERS, peer_scores
from skactiveml import pool as strategies
from skactiveml.classifier import SklearnClassifier
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

ROUND_ENDS = (10, 20, 30, 40, 50, 75, 100, 150, 200)
MARGIN = "margin sampling"
# These need a classifier, and so start from a random round. The others need no label.
_WITH_A_CLASSIFIER = ("Badge", "Clue", "DropQuery", "Falcun")
RIVALS = (MARGIN, *_WITH_A_CLASSIFIER, "CoreSet", "TypiClust", "MaxHerding")
_COMPONENTS = 256


def principal_components(embeddings):
    """Several strategies cluster the pool in each round, which is slow in all its dimensions."""
    return PCA(_COMPONENTS, random_state=0).fit_transform(
        StandardScaler().fit_transform(embeddings)
    )


def rival_picks(features, targets, order, name, *, exclusive):
    """The rows in the order of picking, or None if the rival cannot take a multi-label task."""
    if name in _WITH_A_CLASSIFIER and not exclusive:
        return None
    rows = order[: ROUND_ENDS[0] if name in (MARGIN, *_WITH_A_CLASSIFIER) else 0]
    for end in (own for own in ROUND_ENDS if own > len(rows)):
        with warnings.catch_warnings(action="ignore"):
            more = _query(name, features, targets, rows, end - len(rows), order, exclusive)
        rows = np.r_[rows, more]
    return rows


def _query(name, features, targets, rows, count, order, exclusive):
    classifier = LogisticRegression(max_iter=1000)
    if name == MARGIN and not exclusive:  # The mean of the findings' margins.
        stated = peer_scores(PEERS[0], features[rows], targets[rows], features, exclusive=False)
        left = order[~np.isin(order, rows)]
        return left[np.abs(stated[left] - 0.5).mean(axis=1).argsort(kind="stable")[:count]]
    labels, seed = np.full(len(features), np.nan), int(order[0])
    labels[rows] = targets[rows].argmax(axis=1)
    if name == MARGIN:
        strategy = strategies.UncertaintySampling("margin_sampling", random_state=seed)
    else:
        strategy = getattr(strategies, name)(random_state=seed)
    given = []
    if name in (MARGIN, *_WITH_A_CLASSIFIER):
        given = [SklearnClassifier(classifier, classes=range(targets.shape[1]), random_state=seed)]
    return strategy.query(features, labels, *given, batch_size=count)

"""What a user would do instead of the head: scikit-learn on standardised embeddings."""

import warnings

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

PEERS = ("logistic regression", "SVC")


def peer_scores(peer, train, targets, test, *, exclusive, calibrated=False):
    """Scores that rank the test images, (images, classes). If `calibrated`, probabilities."""
    scaler = StandardScaler().fit(train)
    train, test = scaler.transform(train), scaler.transform(test)
    if peer != "SVC":  # The fit is the same in the span of the training images, and is quicker.
        basis = np.linalg.qr(train.T)[0]
        train, test = train @ basis, test @ basis
    if exclusive:
        return _predict(peer, train, targets.argmax(axis=1), test, targets.shape[1], calibrated)
    columns = (_predict(peer, train, own.astype(int), test, 2, calibrated) for own in targets.T)
    return np.column_stack([own[:, 1] for own in columns])


def _rbf(rows, others):
    """The kernel of `SVC(gamma="auto")`, by a matrix product, which is quicker than libsvm's."""
    squares = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
    return np.exp(-squares / rows.shape[1])


def _predict(peer, train, labels, test, n_classes, calibrated):
    """A class that no training image has gets the probability of half an image."""
    counts = np.bincount(labels, minlength=n_classes)
    scores = np.tile((counts + 0.5) / (counts + 0.5).sum(), (len(test), 1))
    model = SVC(kernel=_rbf) if peer == "SVC" else LogisticRegression(max_iter=1000)
    # Calibration needs two images of a class. Rarer classes keep their share as the probability.
    used = counts >= (2 if calibrated else 1)
    if used.sum() < 2:
        return scores
    rows = used[labels]
    with warnings.catch_warnings(action="ignore"):
        if calibrated:
            model = CalibratedClassifierCV(model, cv=int(min(5, counts[used].min())))
        model.fit(train[rows], labels[rows])
    if hasattr(model, "predict_proba"):
        scores[:, used] = model.predict_proba(test) * scores[:, used].sum(axis=1, keepdims=True)
    else:
        margins = model.decision_function(test)
        scores[:, used] = margins if margins.ndim > 1 else margins[:, None] * [-1, 1]
    return scores


def cleanlab_suspicion(embeddings, given, groups, *, exclusive):
    """cleanlab's ranking on cross-validated logistic regression: (images, 1 or classes)."""
    probabilities = np.empty(given.shape)
    for train, held in GroupKFold(5, shuffle=True, random_state=0).split(given, groups=groups):
        probabilities[held] = peer_scores(
            PEERS[0], embeddings[train], given[train], embeddings[held], exclusive=exclusive
        )
    if exclusive:
        return -get_label_quality_scores(given.argmax(axis=1), probabilities)[:, None]
    pairs = zip(given.T.astype(int), probabilities.T, strict=True)
    return -np.column_stack([get_label_quality_scores(y, np.c_[1 - p, p]) for y, p in pairs])

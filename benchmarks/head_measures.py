"""Measure the head on one task. Each function yields a row for each draw of gold labels."""

from dataclasses import replace
from itertools import product

import numpy as np
from head_peers import PEERS, cleanlab_suspicion, peer_scores
from scipy.special import softmax

from goldcross.audit.lists import GOLD, Suspects
from goldcross.core import metrics
from goldcross.core.head.fitting import Labels, fit_head
from goldcross.core.head.pool import Pool
from goldcross.core.head.scores import ranked_columns
from goldcross.core.linear import log_probabilities
from goldcross.core.operating_point import operating_point
from goldcross.core.question import Question
from goldcross.data.dataset import Dataset
from goldcross.decision.case import Case, LabelerInputs
from goldcross.decision.replay import replay_draws
from goldcross.labeling.rule import LabelRule

COUNTS = (10, 20, 50, 100, 200)
CARD_COUNTS = (30, 50, 100, 200)
PEER_COUNTS = (*COUNTS, 400, 800, 1600)
SENSITIVITY = 0.9
AUDITED, PLANTED_SHARE = 200, 0.1
_POOLS = {}  # Building one takes seconds, and no setting changes it.


def build_pool(task, images, settings, labeler="SigLIP"):
    scores = task.scores[images][:, task.answer_of]
    shuffled = np.random.default_rng(0).permutation(scores)
    # This one is as good as a specialised model, and its errors have nothing to do with the image.
    informed = 2 * task.targets[images] + np.random.default_rng(0).normal(size=scores.shape)
    priors = {"SigLIP": scores, "inverted": -scores, "random": shuffled, "informed": informed}
    if (key := (task.name, images.tobytes(), labeler)) not in _POOLS:
        _POOLS[key] = Pool.build(
            task.embeddings[images], task.widths, [priors[labeler]], groups=task.groups[images]
        )
    return replace(_POOLS[key], settings=settings)


def log_loss(targets, probabilities, exclusive):
    stated = np.where(targets, probabilities, 1 - probabilities).clip(1e-12)
    return -np.log(stated[targets] if exclusive else stated).mean()


def peer_rows(task, draws):
    """Each peer on SigLIP's embeddings, and on all of ours."""
    for images, test in task.splits():
        truth = task.targets[test]
        for count in (own for own in PEER_COUNTS if own <= len(images)):
            # Large counts vary little, and serve only to read off the label saving.
            for order in task.draws(images, count, draws if count in COUNTS else 4):
                gold = images[order[:count]]
                for peer in PEERS:
                    for encoders, width in (("SigLIP", task.widths[0]), ("ours", None)):
                        train, held = (task.embeddings[own, :width] for own in (gold, test))
                        given = peer, train, task.targets[gold], held
                        auc = metrics.macro_auc(
                            truth, peer_scores(*given, exclusive=task.exclusive)
                        )
                        row = {"model": peer, "encoders": encoders, "gold": count, "auc": auc}
                        if encoders == "SigLIP" and count in CARD_COUNTS:
                            stated = peer_scores(*given, exclusive=task.exclusive, calibrated=True)
                            row["log_loss"] = log_loss(truth, stated, task.exclusive)
                        yield row


class QuickHeads:
    """Heads with no cross-validation, for their test AUC alone."""

    def __init__(self, task, pool, images, test):
        self._labels = Labels(pool, np.arange(len(images)), task.targets[images], task.exclusive)
        self._test = replace(pool, embeddings=task.embeddings).features(test)
        self._truth = task.targets[test]

    def auc(self, rows):
        labels = self._labels
        logits = labels.pool.settings.logit_scale * self._test @ labels.fit(rows).weights
        logits += labels.offsets(rows)
        return metrics.macro_auc(self._truth, log_probabilities(logits, exclusive=labels.exclusive))


def curve_rows(task, draws, settings):
    for (images, test), labeler in product(task.splits(), ("SigLIP", "random", "inverted")):
        heads = QuickHeads(task, build_pool(task, images, settings, labeler), images, test)
        for count in COUNTS:
            for order in task.draws(images, count, draws):
                yield {"labeler": labeler, "gold": count, "auc": heads.auc(order[:count])}


def card_rows(task, draws, settings, labeler="SigLIP", counts=CARD_COUNTS):
    """What the card would say, beside what the test images then show."""
    for images, test in task.splits():
        pool, truth = build_pool(task, images, settings, labeler), task.targets[test]
        heads = QuickHeads(task, pool, images, test)
        for count in counts:
            for order in task.draws(images, count, draws):
                rows = order[:count]
                targets, groups = task.targets[images[rows]], task.groups[images[rows]]
                fitted = fit_head(pool, rows, targets, groups, exclusive=task.exclusive)
                stated, auc = fitted.head.probabilities(task.embeddings[test]), fitted.scores.auc
                aucs = metrics.class_aucs(truth, stated)
                row = {"gold": count, "test_auc": np.mean(list(aucs.values()))}
                row |= {"log_loss": log_loss(truth, stated, task.exclusive)}
                row |= {"card": auc.value, "low": auc.low, "high": auc.high} if auc else {}
                for factor in (2, 4):
                    if count * factor <= len(images):
                        row[f"auc_{factor}"] = heads.auc(order[: count * factor])
                met = []
                for column in ranked_columns(truth.shape[1], exclusive=task.exclusive):
                    held_out = targets[:, column], fitted.held_out[:, column], groups
                    if threshold := operating_point(*held_out, SENSITIVITY).threshold:
                        found = stated[truth[:, column], column] >= threshold
                        met.append(found.mean() >= SENSITIVITY)
                yield row | {"thresholds": len(met), "met": sum(met)}


def audit_rows(task, draws, settings):
    """The share of wrong labels among as many first suspects as there are wrong labels."""
    numbers = np.arange(task.targets.shape[1])
    question = Question(list(map(str, numbers)), task.exclusive, numbers)
    for images, _ in task.splits():
        pool = build_pool(task, images, settings)
        for order in task.draws(images, AUDITED, draws):
            rows = order[:AUDITED]
            gold, rng = images[rows], np.random.default_rng(order[:4])
            given = plant_errors(task.targets[gold], task.features[gold], task.exclusive, rng)
            groups, wrong = task.groups[gold], given != task.targets[gold]
            stated = fit_head(pool, rows, given, groups, exclusive=task.exclusive).held_out
            suspects = Suspects(GOLD, question, gold, given, stated)
            ours = suspects.flagged + suspects.suspicion  # The audit lists flagged labels first.
            wrong = wrong.any(axis=1) if task.exclusive else wrong
            theirs = cleanlab_suspicion(
                task.embeddings[gold], given, groups, exclusive=task.exclusive
            )
            yield {
                name: wrong.ravel()[np.argsort(-own.ravel())[: wrong.sum()]].mean()
                for name, own in (("head", ours), ("cleanlab", theirs))
            }


def plant_errors(targets, features, exclusive, rng):
    """Instance-dependent noise, after Xia et al. (2020), on features that neither side sees.

    A random direction for each true class says which images are mislabelled, and as what.
    """
    features = (features - features.mean(axis=0)) / features.std(axis=0).clip(1e-6)
    directions = rng.normal(size=(targets.shape[1], features.shape[1], targets.shape[1]))
    pulls = np.einsum("ic,if,cfk->ik", targets, features, directions, optimize=True)
    pulls = pulls / pulls.std()
    if exclusive:
        pulls[targets] = -np.inf
    odds, given = np.exp(pulls.max(axis=1)), targets.copy()
    count = round(PLANTED_SHARE * len(targets))
    for row in rng.choice(len(targets), count, replace=False, p=odds / odds.sum()):
        column = rng.choice(targets.shape[1], p=softmax(pulls[row]))
        given[row] = given[row] & (not exclusive)
        given[row, column] = ~targets[row, column]
    return given


def verdict_rows(task, draws):
    """`decide`'s verdict for each kind of student, and the gain of a linear student on the test."""
    images, test = next(task.splits())
    kept, n_classes = np.r_[images, test], task.targets.shape[1]
    classes = [f"class {number}" for number in range(n_classes)]
    dataset = Dataset(
        image=kept.astype(str),
        digest=np.sort(np.random.default_rng(0).integers(2**64, size=len(kept), dtype=np.uint64)),
        split=np.repeat(["train", "test"], [len(images), len(test)]),
        group=task.groups[kept].astype(str),
        labelled=np.ones(len(kept), bool),
        targets=task.targets[kept],
        classes=classes,
        task="binary" if n_classes == 2 else "multi-class" if task.exclusive else "multi-label",
        split_given=True,
        notes=[],
    )
    covers = [
        (
            f"answer {number}",
            [own for own, a in zip(classes, task.answer_of, strict=True) if a == number],
        )
        for number in range(task.scores.shape[1])
    ]
    rule = LabelRule(covers if len(covers) < n_classes else None, "top")
    labeler = LabelerInputs(
        rule, np.exp(task.scores[kept]), task.embeddings[kept, : task.widths[0]]
    )
    case = Case.build(dataset, task.features[kept], {"SigLIP": labeler})
    for count in COUNTS[1:]:
        for seed in range(3 * draws):  # Only the decisive verdicts can be right or wrong.
            for row in replay_draws(case, [(count, "all", seed)], "random", methods=["merge"]):
                gain = row.get("merged_auc", np.nan) - row.get("gold_only_auc", np.nan)
                kept = {key: row[key] for key in ("students", "verdict", "p_helps")}
                yield {"gold": count, "gain": gain, **kept}

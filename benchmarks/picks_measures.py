"""Simulate the labelling of one task. Each function yields a row for each run and gold count."""

import copy
from functools import partial
from itertools import product

import numpy as np
from head_measures import QuickHeads, build_pool, log_loss
from head_peers import PEERS, peer_scores
from picks_rivals import RIVALS, ROUND_ENDS, principal_components, rival_picks

from goldcross.core import metrics
from goldcross.core.head.fitting import fit_head
from goldcross.core.head.forecast import forecast_gain
from goldcross.core.head.scores import has_enough_labels
from goldcross.core.head.settings import USUAL
from goldcross.core.picks import USUAL_PICKS, Picker, PickingPool, replay_picks, usual_round

COUNTS = (10, 20, 50, 100, 200)
SCORED_COUNTS = (20, 50, 100, 150, 200, 300)
MORE = 50
_HEADS, _PICKERS = {}, {}  # Building these takes seconds, and no variant changes them.


def runs_of(task, runs):
    """For each run: the pool, the test images, the pool's random order, and the heads."""
    for images, test in task.splits():
        if (key := (task.name, images.tobytes())) not in _HEADS:
            _HEADS[key] = QuickHeads(task, build_pool(task, images, USUAL), images, test)
        for number in range(runs if len(task.official_test) else -(-runs // 4)):
            order = np.random.default_rng([int(images.sum()), number]).permutation(len(images))
            yield images, test, order, _HEADS[key]


def new_picker(task, images, order, priors):
    groups, pictures = (
        np.unique(task.groups[images], return_inverse=True)[1],
        np.arange(len(images)),
    )
    arrays = task.embeddings[images], task.widths, priors, groups, pictures, order
    return Picker(PickingPool(*arrays, task.exclusive), order[:0])


def our_picks(task, images, order, count, settings=USUAL_PICKS, round_size=usual_round):
    if (key := (task.name, images.tobytes(), order.tobytes())) not in _PICKERS:
        _PICKERS[key] = new_picker(task, images, order, [task.scores[images][:, task.answer_of]])
    picker = copy.copy(_PICKERS[key])
    picker.settings = settings
    return replay_picks(picker, task.targets[images], count, round_size)


def forget():
    _HEADS.clear()
    _PICKERS.clear()


def in_rivals_rounds(n_labels):
    return next(end for end in ROUND_ENDS if end > n_labels) - n_labels


def curve(task, images, heads, rows):
    """The head's test AUC at each count, and the share of the classes that has been found."""
    for count in COUNTS:
        found = task.targets[images[rows[:count]]].any(axis=0).mean()
        yield {"gold": count, "auc": heads.auc(rows[:count]), "classes_found": found}


def picked_rows(task, runs, **options):
    for images, _, order, heads in runs_of(task, runs):
        rows, _ = our_picks(task, images, order, COUNTS[-1], **options)
        yield from curve(task, images, heads, rows)


def random_rows(task, runs):
    for images, _, order, heads in runs_of(task, 5 * runs):
        yield from curve(task, images, heads, order)


def rival_rows(task, runs):
    """Each rival's picks under our head, and under logistic regression as its user would fit."""
    components = {}
    for images, test, order, heads in runs_of(task, runs):
        if (key := images.tobytes()) not in components:
            components[key] = principal_components(task.embeddings[images])
        pick = partial(rival_picks, components[key], task.targets[images], order)
        for name in RIVALS:
            if (rows := pick(name, exclusive=task.exclusive)) is None:
                continue
            for row in curve(task, images, heads, rows):
                gold = images[rows[: row["gold"]]]
                given = task.embeddings[gold], task.targets[gold], task.embeddings[test]
                scores = peer_scores(PEERS[0], *given, exclusive=task.exclusive)
                own_auc = metrics.macro_auc(task.targets[test], scores)
                yield row | {"rival": name, "own_auc": own_auc}


def rare_rows(task, runs):
    """How many of a class with 2% of the pool are among the first labels. For a binary task."""
    whole, _ = next(task.splits())
    negative, positive = (whole[task.targets[whole, own]] for own in (0, 1))
    for run in range(runs):
        rng = np.random.default_rng(run)
        images = np.r_[negative, rng.choice(positive, len(negative) // 49, replace=False)]
        targets, order = task.targets[images], rng.permutation(len(images))
        good = (2 * targets[:, 1] + rng.normal(size=len(images)))[:, None] * [-1, 1]
        labelers = {"SigLIP": task.scores[images], "a simulated labeler of AUC 0.92": good}
        picks = {"random": order}
        for name, scores in labelers.items():
            picker = new_picker(task, images, order, [scores])
            picks[f"picked, with {name}"] = replay_picks(picker, targets, 100)[0]
        for (name, rows), count in product(picks.items(), (20, 50, 100)):
            yield {"labels": name, "gold": count, "found": targets[rows[:count], 1].sum()}


def score_rows(task, runs, settings):
    """What the labelling page would show, beside what the test images then show."""
    for images, test, order, heads in runs_of(task, runs):
        rows, is_random = our_picks(task, images, order, SCORED_COUNTS[-1] + MORE, settings)
        pool, truth = build_pool(task, images, USUAL), task.targets[test]
        for count in SCORED_COUNTS:
            gold, picked = images[rows[:count]], ~is_random[:count]
            fit = partial(fit_head, pool, rows[:count], task.targets[gold], task.groups[gold])
            fitted, naive = (fit(exclusive=task.exclusive, picked=own) for own in (picked, None))
            stated = fitted.head.probabilities(task.embeddings[test])
            aucs, scores = metrics.class_aucs(truth, stated), fitted.scores
            row = {"gold": count, "log_loss": log_loss(truth, stated, task.exclusive)}
            if naive.scores.auc:
                classes = [aucs[own] for own in naive.scores.classes if own in aucs]
                row["naive_error"] = naive.scores.auc.value - np.mean(classes)
            if has_enough_labels(scores, task.targets[gold][~picked]):
                yield (
                    row
                    | vars(scores.auc)
                    | {
                        "test_auc": np.mean([aucs[own] for own in scores.classes if own in aucs]),
                        "forecast_gain": forecast_gain(scores.auc, 1 + MORE / count),
                        "gain": heads.auc(rows[: count + MORE]) - heads.auc(rows[:count]),
                    }
                )
            else:
                yield row

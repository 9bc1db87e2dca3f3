"""Measure the head beside what a user would do instead, and print the tables of the docs.

python benchmarks/head.py SAMPLES FOLDER

SAMPLES is the folder of sample data. FOLDER keeps the embeddings, which take about 45 minutes on
two cores, and each measurement as a CSV file, and gets the figure. Delete a file to measure again.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import head_measures as measures
import numpy as np
import pandas as pd
from head_commands import command_seconds
from head_tasks import THINNED, load_tasks

from goldcross.core.gains import NEGLIGIBLE_GAIN
from goldcross.core.head.forecast import forecast_auc
from goldcross.core.head.scores import Interval
from goldcross.core.head.settings import USUAL
from goldcross.core.verdicts import UNDECIDED
from goldcross.report import drawing

# Each task is reported with the variant that does best on the tasks that share no image with it,
# as a mean over SigLIP's own scores, random ones and inverted ones.
VARIANTS = {
    "usual": USUAL,
    "more noise": replace(USUAL, noise=0.25),
    "more trust": replace(USUAL, narrow_trust=(0.1, 0.08), wide_trust=(0.25, 0.35)),
    "classes apart": replace(USUAL, class_trust_sd=0.1),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    options = parser.parse_args()
    tasks = load_tasks(options.samples, options.folder)

    table = partial(measured, options.folder, tasks=tasks, runs=options.draws)
    variants = pd.concat(
        table(f"variant {name}", partial(measures.curve_rows, settings=own)).assign(variant=name)
        for name, own in VARIANTS.items()
    )
    chosen = {task.name: best_elsewhere(variants, task.name) for task in tasks}

    def with_chosen(rows_of, **given):
        return lambda task, draws: rows_of(task, draws, VARIANTS[chosen[task.name]], **given)

    curves = variants[variants.variant == variants.task.map(chosen)]
    peers = table("peers", measures.peer_rows)
    cards = table("card", with_chosen(measures.card_rows))
    informed = table("informed", with_chosen(measures.card_rows, labeler="informed", counts=[100]))
    audits = table("audit", with_chosen(measures.audit_rows))
    verdicts = table("verdict", measures.verdict_rows)

    print(f"Variants: {chosen}\n")
    ours = curves.groupby(["labeler", "task", "gold"], sort=False).auc.mean()
    theirs = peers.groupby(["encoders", "model", "task", "gold"], sort=False).auc.mean()
    show("Test AUC", aucs(ours, theirs), digits=3)
    figures = by_task(ours, theirs, peers, cards, informed, audits, verdicts)
    show("Figures", figures.T, digits=3)
    draw(ours, theirs, options.folder)
    if not (path := options.folder / "seconds.csv").exists():
        seconds = command_seconds(options.samples, options.folder / "resources")
        pd.Series(seconds, name="seconds").to_csv(path)
    show("Commands", pd.read_csv(path, index_col=0), digits=1)


def measured(folder, name, rows_of, runs, tasks):
    """The rows of one measurement on these tasks. Each task's are kept in `folder`."""
    parts = []
    for task in tasks:
        if not (path := folder / f"{name}, {task.name}.csv").exists():
            pd.DataFrame(rows_of(task, runs)).to_csv(path, index=False)
        parts.append(pd.read_csv(path).assign(task=task.name))
    return pd.concat(parts, ignore_index=True)


def best_elsewhere(variants, task):
    related = {"PCam", THINNED} if task in ("PCam", THINNED) else {task}
    return variants[~variants.task.isin(related)].groupby("variant").auc.mean().idxmax()


def better_peer(theirs, encoders):
    return theirs[encoders].groupby(["task", "gold"], sort=False).max()


def aucs(ours, theirs):
    lines = {
        "head": ours["SigLIP"],
        "better peer": better_peer(theirs, "SigLIP"),
        "better peer, our encoders": better_peer(theirs, "ours"),
    }
    table = pd.concat(lines).unstack("gold")[list(measures.COUNTS)].swaplevel()
    return table.loc[ours.index.unique("task")]


def label_saving(ours, peer):
    """The geometric mean, over 20 to 200 labels, of the labels that the peer needs for our AUC.

    A peer that never gets there is credited with getting there at its largest count.
    """
    counts = [count for count in ours.index if count >= 20]
    needed = np.interp(ours[counts], peer.sort_index().cummax(), np.log(sorted(peer.index)))
    return np.exp((needed - np.log(counts)).mean())


def by_task(ours, theirs, *tables):
    """Every figure for each task, and for all together."""
    tasks, rows = list(ours.index.unique("task")), {}
    for name, chosen in {**{task: [task] for task in tasks}, "all": tasks}.items():
        own = [table[table.task.isin(chosen)] for table in tables]
        rows[name] = _accuracy(ours, theirs, chosen) | _card(*own[:3]) | _lists(*own[3:])
    return pd.DataFrame(rows).T


def _accuracy(ours, theirs, tasks):
    row = {}
    for title, encoders in (("Label saving", "SigLIP"), ("The same, peer on our encoders", "ours")):
        peer = better_peer(theirs, encoders)
        savings = [label_saving(ours["SigLIP"][task], peer[task]) for task in tasks]
        row[title] = np.exp(np.log(savings).mean())
    for labeler in ours.index.unique("labeler"):
        lead = (ours[labeler] - better_peer(theirs, "SigLIP")).dropna()
        row[f"Least lead over the peer, {labeler} labeler"] = lead[tasks].min()
    return row


def _card(peers, cards, informed):
    scored = cards.dropna(subset="card")
    losses = peers.dropna(subset="log_loss").groupby(["task", "gold", "model"]).log_loss.mean()
    row = {
        "Card's AUC minus the test AUC": (scored.card - scored.test_auc).mean(),
        "Its interval covers": scored.test_auc.between(scored.low, scored.high).mean(),
        "The same error, informed labeler": (informed.card - informed.test_auc).mean(),
        "Its interval covers, there": informed.test_auc.between(informed.low, informed.high).mean(),
        "Log loss": cards.log_loss.mean(),
        "Log loss, better peer": losses.groupby(["task", "gold"]).min().mean(),
        "Thresholds given": cards.thresholds.sum(),
        "Of which meet the sensitivity": cards.met.sum() / (cards.thresholds.sum() or np.nan),
    }
    for factor in (2, 4):
        later = scored.dropna(subset=f"auc_{factor}")
        forecasts = (
            forecast_auc(Interval(own.card, own.low, own.high), factor)
            for own in later.itertuples()
        )
        pairs = zip(forecasts, later[f"auc_{factor}"], strict=True)
        row[f"Forecast covers, at {factor} times"] = np.mean(
            [f.low <= a <= f.high for f, a in pairs]
        )
    return row


def _lists(audits, verdicts):
    is_decisive = verdicts.verdict != UNDECIDED
    decisive = verdicts[is_decisive & (verdicts.students == "linear")]
    shares = is_decisive.groupby(verdicts.students).mean()
    lost = np.where(decisive.p_helps > 0.5, -decisive.gain, decisive.gain)
    return {
        "Verdicts that are decisive": shares["linear"],
        "Of which wrong": (lost > NEGLIGIBLE_GAIN).mean() if len(lost) else np.nan,
        "Decisive, for a trained student": shares["trained"],
        "Audit's precision": audits["head"].mean(),
        "cleanlab's": audits.cleanlab.mean(),
        "Their ratio": audits["head"].mean() / audits.cleanlab.mean(),
    }


def show(title, table, digits):
    print(f"{title}\n{table.astype(float).round(digits).to_string()}\n")


def draw(ours, theirs, folder):
    lines = {"goldcross's head": ours["SigLIP"]}
    lines |= {f"{peer} on SigLIP": theirs["SigLIP"][peer] for peer in measures.PEERS}
    lines["the better of those, on both of our encoders"] = better_peer(theirs, "ours")
    with drawing.themed():
        figure = drawing.new_figure(9, 6)
        panels = figure.subplots(2, 3).ravel()
        for panel, task in zip(panels, ours.index.unique("task"), strict=True):
            for name, style in drawing.styles_for(lines).items():
                panel.plot(lines[name][task][list(measures.COUNTS)], label=name, **style)
            drawing.gold_axis(panel, measures.COUNTS)
            panel.set(title=task, ylabel="Test AUC")
        drawing.finish(
            figure, "Mean test AUC on random gold labels", drawing.legend_of(panels[0]), 2
        )
        drawing.save_figure(figure, folder, "head")


if __name__ == "__main__":
    main()

"""Measure the picks beside what a user would do instead, and print the tables of the docs.

python benchmarks/picks.py SAMPLES FOLDER

The arguments are those of head.py, whose embeddings and peers this shares. FOLDER keeps each
measurement as a CSV file, and gets the figure. Delete a file to measure again.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import picks_measures as measures
from head import best_elsewhere, better_peer, label_saving, measured, show
from head_measures import peer_rows
from head_tasks import load_tasks
from picks_rivals import MARGIN

from goldcross.core.picks import USUAL_PICKS
from goldcross.report import drawing

# Each task is reported with the variant that does best on the tasks that share no image with it.
VARIANTS = {
    "usual": USUAL_PICKS,
    "less noise": replace(USUAL_PICKS, noise=0.07),
    "less uncertainty": replace(USUAL_PICKS, own_power=1),
    "variance alone": replace(USUAL_PICKS, pool_power=0, own_power=0),
    "no seeking": replace(USUAL_PICKS, seeks=False),
}
OURS, RANDOM = "goldcross's picks", "random labels"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=12)
    options = parser.parse_args()
    tasks = load_tasks(options.samples, options.folder)

    table = partial(measured, options.folder, tasks=tasks, runs=options.runs)

    parts = []
    for task in tasks:
        for name, settings in VARIANTS.items():
            rows_of = partial(measures.picked_rows, settings=settings)
            parts.append(table(f"picks {name}", rows_of, tasks=[task]).assign(variant=name))
        measures.forget()
    variants = pd.concat(parts)
    chosen = {task.name: best_elsewhere(variants.query("gold >= 20"), task.name) for task in tasks}

    def with_chosen(rows_of, **given):
        return lambda task, runs: rows_of(task, runs, settings=VARIANTS[chosen[task.name]], **given)

    ours = means(variants[variants.variant == variants.task.map(chosen)])
    chance = means(table("picks at random", measures.random_rows))
    scores = table("picks' score", with_chosen(measures.score_rows), runs=2 * options.runs)
    same_rounds = with_chosen(measures.picked_rows, round_size=measures.in_rivals_rounds)
    in_rounds = means(table("picks in rounds", same_rounds))
    rivals = table("picks of rivals", measures.rival_rows, runs=2 * options.runs // 3)
    rare = table("picks of a rare class", measures.rare_rows, tasks=tasks[:1])
    peers = (
        table("peers", peer_rows, runs=20).groupby(["encoders", "model", "task", "gold"]).auc.mean()
    )

    print(f"Variants: {chosen}\n")
    show("Each variant", over_counts(variants, "variant", "auc"), digits=3)
    show("Label saving", savings(ours, chance, peers), digits=1)
    lines = {OURS: ours, f"{OURS}, in the rivals' rounds": in_rounds, RANDOM: chance}
    own = pd.concat({name: line.reset_index() for name, line in lines.items()}, names=["line"])
    under_head = over_counts(rivals, "rival", "auc")
    show("Our head", pd.concat([over_counts(own, "line", "auc"), under_head]), digits=3)
    show("The rivals' logistic regression", over_counts(rivals, "rival", "own_auc"), digits=3)
    show("The shown AUC", honesty(scores), digits=3)
    show("Found of a rare class", rare.groupby(["labels", "gold"]).found.mean().unstack(), digits=1)
    best = under_head["mean"].drop(MARGIN).idxmax()
    lines = {OURS: ours, f"{RANDOM}, under our head": chance}
    lines |= {f"{n}, under our head": means(rivals[rivals.rival == n]) for n in (MARGIN, best)}
    draw(lines | {f"{RANDOM}, under the better peer": better_peer(peers, "SigLIP")}, options.folder)


def means(rows):
    return rows.groupby(["task", "gold"], sort=False).auc.mean()


def over_counts(rows, line, column):
    """Mean AUCs over 20 to 200 labels. The last column leaves out the multi-label task."""
    table = rows.query("gold >= 20").groupby([line, "task"], sort=False)[column].mean().unstack()
    return table.assign(mean=table.drop(columns="ChestX-ray14").mean(axis=1))


def savings(ours, chance, peers):
    cases = {
        "Picks, against the better peer": (ours, better_peer(peers, "SigLIP")),
        "Picks, against that peer on our encoders": (ours, better_peer(peers, "ours")),
        "Random labels, against the better peer": (chance, better_peer(peers, "SigLIP")),
    }
    table = pd.DataFrame(
        {
            task: {name: label_saving(a[task], b[task]) for name, (a, b) in cases.items()}
            for task in ours.index.unique("task")
        }
    )
    return table.assign(all=np.exp(np.log(table).mean(axis=1)))


def honesty(scores):
    def figures(rows):
        shown = rows.dropna(subset="value")
        return {
            "Times shown": len(shown),
            "Its interval covers": shown.test_auc.between(shown.low, shown.high).mean(),
            "Minus the test AUC": (shown.value - shown.test_auc).mean(),
            "The same, were picks scored too": shown.naive_error.mean(),
            "Forecast gain of 50 more": shown.forecast_gain.mean(),
            "Real gain": shown.gain.mean(),
        }

    parts = {**dict(list(scores.groupby("task", sort=False))), "all": scores}
    parts |= dict(list(scores.groupby("gold")))
    return pd.DataFrame({name: figures(rows) for name, rows in parts.items()}).T


def draw(lines, folder):
    with drawing.themed():
        figure = drawing.new_figure(9, 6.3)
        panels, counts = figure.subplots(2, 3).ravel(), list(measures.COUNTS)
        for panel, task in zip(panels, lines[OURS].index.unique("task"), strict=True):
            for name, style in drawing.styles_for(lines).items():
                if task in lines[name]:
                    panel.plot(lines[name][task][counts], label=name, **style)
            drawing.gold_axis(panel, counts)
            panel.set(title=task, ylabel="Test AUC")
        title = "Mean test AUC, by how the gold images were chosen"
        drawing.finish(figure, title, drawing.legend_of(panels[0]), 2)
        drawing.save_figure(figure, folder, "picks")


if __name__ == "__main__":
    main()

"""Each claim of the paper, the range that counts as reproducing it, and its verdict.

The ranges are ours.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf, nan

import numpy as np
import pandas as pd

from goldcross.analysis.effects import effect_by_regime
from goldcross.analysis.estimates import Estimate
from goldcross.base.errors import listing
from goldcross.base.files import Settings
from goldcross.core.crossover import locate
from goldcross.core.gains import Gains
from goldcross.paper import published
from goldcross.paper.run import Run
from goldcross.paper.statistics import Bracketed, Finding, smallest, unlogged, widest_gap

_UNKNOWN = Finding(nan, nan, nan)
_CROSS_TOGETHER = [*published.DENSENETS, "convnext_base"]
_RANDOM_CONTROLS = {"pcam": ["random"], "chest": ["entrywise", "entrywise-projected"]}


@dataclass(frozen=True)
class Claim:
    key: str
    claim: str
    published: str
    range: tuple[float, float]
    finding: Finding | None  # None where its experiment was not run.
    unit: str = "auc"
    lacking: tuple[str, ...] = ()  # Parts of its experiment that were not run.
    remark: str = ""

    def row(self) -> Settings:
        found, remark = self.finding or _UNKNOWN, self.remark
        ends = np.clip([found.low, found.high], *((-1, 1) if self.unit == "auc" else (0, inf)))
        if self.finding is None:
            verdict = "not run"
        elif self.lacking:
            verdict, remark = "inconclusive", f"without {listing(self.lacking)}"
        else:
            verdict = found.verdict(*self.range)
        return {
            "key": self.key,
            "claim": self.claim,
            "published": self.published,
            "range_low": self.range[0],
            "range_high": self.range[1],
            "measured": found.value,
            "low": ends[0],
            "high": ends[1],
            "unit": self.unit,
            "verdict": verdict,
            "remark": remark,
        }


def judge_claims(run: Run) -> pd.DataFrame:
    kinds = (_labelers, _crossovers, _gains, _ceilings, _timing, _densenets, _noise, _filter)
    return pd.DataFrame([claim.row() for kind in kinds for claim in kind(run)])


def _labelers(run: Run) -> Iterator[Claim]:
    def near(key: str, text: str, row: pd.Series | None, column: str, figure: float) -> Claim:
        reach = 0.10 if column == "coverage" else 0.03
        ends = (round(figure - reach, 3), round(figure + reach, 3))
        found = None if row is None else Finding(*row[[column, f"{column}_low", f"{column}_high"]])
        return Claim(key, text, str(figure), ends, found)

    for name, title in published.DATASETS.items():
        row = run.assessed(run.labelers, run.experiment(name))
        accuracy, (column, auc) = published.LABELER_ACCURACY[name], published.LABELER_AUC[name]
        yield near(f"accuracy-{name}", f"Labeler's accuracy, {title}", row, "accuracy", accuracy)
        kind = "AUC" if column == "auc" else "task AUC"
        yield near(f"auc-{name}", f"Labeler's {kind}, {title}", row, column, auc)
    row = run.assessed(run.filters, run.experiment("filter"), filter="confident")
    figures = {"coverage": published.FILTER_COVERAGE, "accuracy": published.FILTER_ACCURACY}
    for column, figure in figures.items():
        yield near(f"filter-{column}", f"Filter's {column}, PCam", row, column, figure)


def _crossovers(run: Run) -> Iterator[Claim]:
    for name, (low, high) in published.CROSSOVER.items():
        gains, text = run.as_published(name).gains(), f"Crossover, {published.DATASETS[name]}"
        found = unlogged(Bracketed.log_crossover(gains).finding()) if gains else None
        remark = locate(gains.curve("best")).status if gains else ""
        yield Claim(
            f"crossover-{name}",
            text,
            f"{low} to {high}",
            (low / 2, high * 2),
            found,
            unit="gold",
            remark="" if remark == "found" else remark,
        )


def _gains(run: Run) -> Iterator[Claim]:
    gains = run.as_published("pcam").where(n_gold=10).gains()
    found = Finding.of(_estimates(gains.curve("best"))[0]) if gains else None
    yield Claim(
        "gain-at-10", "Gain at 10 gold, PCam", f"+{published.GAIN_AT_10}", (0.1, inf), found
    )
    for name, (gold, harm) in published.WORST_HARM.items():
        found, remark = None, ""
        if gains := run.as_published(name).gains():
            points, worst = _estimates(gains), gains.mean.argmin()
            expected = [point for point, n in zip(points, gains.n_gold, strict=True) if n == gold]
            found = smallest(points, *expected[-1:])
            remark = f"at {gains.n_gold[worst]:,} gold, {gains.n_weak[worst]:,} weak"
        text = f"Worst harm (lowest gain), {published.DATASETS[name]}"
        yield Claim(f"harm-{name}", text, str(harm), (-inf, harm / 2), found, remark=remark)


def _estimates(gains: Gains) -> list[Estimate]:
    return [Estimate(*point) for point in zip(gains.mean, gains.draws.T, strict=True)]


def _ceilings(run: Run) -> Iterator[Claim]:
    networks = published.TABLE_3.index.tolist()
    ceilings = {
        network: Bracketed.of(ceiling)
        for network, scores in run.networks("students").items()
        if network in networks and (ceiling := scores.ceiling())
    }
    yield Claim(
        "ceiling-band",
        "Band of the six students' weak ceilings",
        str(published.CEILING_BAND),
        (-inf, 0.05),
        widest_gap([list(ceilings.values())]) if len(ceilings) > 1 else None,
        lacking=_lacking(networks, ceilings),
    )


def _timing(run: Run) -> Iterator[Claim]:
    crossovers = {
        network: Bracketed.log_crossover(gains)
        for network, scores in run.networks("students").items()
        if (gains := scores.gains())
    }
    together = [crossovers[network] for network in _CROSS_TOGETHER if network in crossovers]
    resnet, lacking = crossovers.get("resnet50"), _lacking(_CROSS_TOGETHER, crossovers)
    found = unlogged(widest_gap([together])) if len(together) > 1 else None
    text = "Latest crossover over earliest, pretrained students but ResNet-50"
    yield Claim("cross-together", text, "all at 100", (0, 2), found, "ratio", lacking)
    found = unlogged(resnet.over_mean_of(together).finding()) if resnet and together else None
    text = "ResNet-50's crossover over theirs"
    yield Claim("resnet-later", text, "later", (1, inf), found, "ratio", lacking)


def _densenets(run: Run) -> Iterator[Claim]:
    networks = run.networks("students")
    ladder = {n: networks[n].where(n_weak=0) for n in published.DENSENETS if n in networks}
    counts = {count for own in ladder.values() for count in own.cells.n_gold if count >= 50}
    groups = [
        [Bracketed.of(at.mean()) for own in ladder.values() if (at := own.where(n_gold=count))]
        for count in sorted(counts)
    ]
    yield Claim(
        "densenets",
        "Widest gap of DenseNet-121, -169 and -201, gold only from 50 up",
        "no trend",
        (-inf, 0.03),
        widest_gap(groups) if any(len(group) > 1 for group in groups) else None,
        lacking=_lacking(published.DENSENETS, ladder),
    )


def _noise(run: Run) -> Iterator[Claim]:
    for name, ends in {"pcam": (-inf, -0.05), "chest": (0, inf)}.items():
        labeler, controls = run.experiment(f"noise_{name}").with_weak, _RANDOM_CONTROLS[name]
        gaps = {
            control: gap.mean()
            for control in controls
            if (gap := labeler.minus(run.experiment(f"noise_{name}", control).with_weak))
        }
        text = f"Labeler minus random labels, {published.DATASETS[name]}"
        yield Claim(
            f"noise-{name}",
            text + (", at the worse of both rates" if len(controls) > 1 else ""),
            f"{published.LABELER_MINUS_RANDOM[name]:+}",
            ends,
            smallest(list(gaps.values())) if gaps else None,
            lacking=_lacking(controls, gaps),
        )


def _filter(run: Run) -> Iterator[Claim]:
    scores = run.networks("filter").get("densenet121")
    effects = None
    if scores and scores.where(filter="confident") and scores.where(filter="none"):
        effects = effect_by_regime(*(scores.where(filter=[f, ""]) for f in ("confident", "none")))
    for regime, side, ends in (("helps", "below", (-inf, 0)), ("hurts", "above", (0, inf))):
        found, remark = None, ""
        if effects is not None and regime in effects:
            found = Finding.of(effects[regime].mean())
        elif effects is not None:
            found, remark = _UNKNOWN, f"no point's regime is '{regime}'"
        text, figure = f"Filter's effect {side} the crossover", published.FILTER_EFFECT[regime]
        yield Claim(f"filter-{side}", text, f"{figure:+}", ends, found, remark=remark)


def _lacking(needed: list[str], present: Settings) -> tuple[str, ...]:
    return tuple(name for name in needed if name not in present)

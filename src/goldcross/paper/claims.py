"""Each claim of the paper, the range of values that counts as reproducing it, and its verdict.

The paper gives no such ranges. They are goldcross's own.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from math import inf, nan
from typing import Literal

import numpy as np
import pandas as pd

from goldcross.analysis.effects import effect_by_regime
from goldcross.analysis.estimates import Estimate
from goldcross.base.errors import listing
from goldcross.base.records import Row
from goldcross.core.crossover import locate
from goldcross.core.gains import Gains
from goldcross.paper import published
from goldcross.paper.experiments import Experiments, labeler_row
from goldcross.paper.statistics import Censored, Finding, smallest, widest_gap

_UNKNOWN = Finding(nan, nan, nan)
# The paper finds the same crossover for all of these networks.
_SAME_CROSSOVER = [*published.DENSENETS, "convnext_base"]
_RANDOM_CONTROLS = {"pcam": ["random"], "chest": ["entrywise", "entrywise-projected"]}


@dataclass(frozen=True)
class Claim:
    key: str
    experiment: str
    text: str
    published: str
    range: tuple[float, float]  # The values that count as reproducing the claim.
    finding: Finding | None  # None if its experiment was not run.
    unit: Literal["auc", "gold", "ratio"] = "auc"
    lacking: tuple[str, ...] = ()  # The networks or controls of its experiment that were not run.
    remark: str = ""
    about_labeler: bool = False  # Whether it is about the labeler alone, with no student.
    is_gold_only: bool = False  # Whether no labeler plays a part in it.

    def row(self) -> Row:
        found, remark = self.finding or _UNKNOWN, self.remark
        possible = (-1, 1) if self.unit == "auc" else (0, inf)
        low, high = np.clip([found.low, found.high], *possible)
        if self.finding is None:
            verdict = "not run"
        elif self.lacking:
            verdict, remark = "inconclusive", f"without {listing(self.lacking)}"
        else:
            verdict = found.verdict(*self.range)
        return {
            "key": self.key,
            "claim": self.text,
            "published": self.published,
            "range_low": self.range[0],
            "range_high": self.range[1],
            "measured": found.value,
            "low": low,
            "high": high,
            "unit": self.unit,
            "verdict": verdict,
            "remark": remark,
        }


def check_claims(run: Experiments) -> pd.DataFrame:
    """A row for each claim, with the measured value, its interval and the verdict."""
    topics = (
        *(_labeler_scores, _crossovers, _gains, _weak_ceilings, _student_crossovers),
        *(_densenet_depth, _structured_noise, _filter_effect),
    )
    claims = (claim for topic in topics for claim in topic(run))
    return pd.DataFrame([claim.row() | _measured_with(claim, run) for claim in claims])


def _measured_with(claim: Claim, run: Experiments) -> Row:
    """The recipe and the labeler behind a verdict. Each is empty where it plays no part."""
    cells = run.experiment(claim.experiment).cells[: None if claim.finding else 0]
    return {
        "recipe": "" if claim.about_labeler else listing(cells.recipe.unique()),
        "labeler": "" if claim.is_gold_only else listing(filter(None, cells.labeler.unique())),
    }


def _labeler_scores(run: Experiments) -> Iterator[Claim]:
    def near(
        key: str, name: str, text: str, row: pd.Series | None, column: str, value: float
    ) -> Claim:
        tolerance = 0.10 if column == "coverage" else 0.03
        accepted = (round(value - tolerance, 3), round(value + tolerance, 3))
        found = None if row is None else Finding(*row[[column, f"{column}_low", f"{column}_high"]])
        return Claim(key, name, text, str(value), accepted, found, about_labeler=True)

    for name, title in published.DATASETS.items():
        row = labeler_row(run.labelers, run.experiment(name))
        accuracy, (column, auc) = published.LABELER_ACCURACY[name], published.LABELER_AUC[name]
        yield near(
            f"accuracy-{name}", name, f"Labeler's accuracy on {title}", row, "accuracy", accuracy
        )
        kind = "AUC" if column == "auc" else "task AUC"
        yield near(f"auc-{name}", name, f"Labeler's {kind} on {title}", row, column, auc)
    row = labeler_row(run.filters, run.experiment("filter"), filter="confident")
    for column, subject, value in (
        ("coverage", "Share", published.FILTER_COVERAGE),
        ("accuracy", "Accuracy", published.FILTER_ACCURACY),
    ):
        text = f"{subject} of the labels that the filter keeps on PCam"
        yield near(f"filter-{column}", "filter", text, row, column, value)


def _crossovers(run: Experiments) -> Iterator[Claim]:
    for name, (low, high) in published.CROSSOVER.items():
        gains = run.as_published(name).gains()
        status = locate(gains.curve("best")).status if gains else ""
        yield Claim(
            f"crossover-{name}",
            name,
            f"Crossover on {published.DATASETS[name]}, in gold labels",
            f"{low} to {high}",
            (low / 2, high * 2),
            Censored.log_crossover(gains).finding().exp() if gains else None,
            unit="gold",
            remark="" if status == "found" else status,
        )


def _gains(run: Experiments) -> Iterator[Claim]:
    gains = run.as_published("pcam").where(n_gold=10).gains()
    found = Finding.of(_estimates(gains.curve("best"))[0]) if gains else None
    text = "Gain in AUC at 10 gold labels on PCam"
    yield Claim("gain-at-10", "pcam", text, f"+{published.GAIN_AT_10}", (0.1, inf), found)
    for name, (gold, harm) in published.WORST_HARM.items():
        found, remark = None, ""
        if gains := run.as_published(name).gains():
            points, worst = _estimates(gains), gains.mean.argmin()
            expected = [point for point, n in zip(points, gains.n_gold, strict=True) if n == gold]
            found = smallest(points, *expected[-1:])
            remark = f"at {gains.n_gold[worst]:,} gold, {gains.n_weak[worst]:,} weak"
        text = f"Worst harm (the lowest gain) on {published.DATASETS[name]}"
        yield Claim(f"harm-{name}", name, text, str(harm), (-inf, harm / 2), found, remark=remark)


def _estimates(gains: Gains) -> list[Estimate]:
    return [Estimate(*point) for point in zip(gains.mean, gains.draws.T, strict=True)]


def _weak_ceilings(run: Experiments) -> Iterator[Claim]:
    networks = published.TABLE_3.index.tolist()
    ceilings = {
        network: Censored.of(ceiling)
        for network, aucs in run.networks("students").items()
        if network in networks and (ceiling := aucs.weak_ceiling())
    }
    yield Claim(
        "ceiling-band",
        "students",
        "Highest minus lowest weak ceiling of the six students",
        str(published.CEILING_BAND),
        (-inf, 0.05),
        widest_gap([list(ceilings.values())]) if len(ceilings) > 1 else None,
        lacking=_lacking(networks, ceilings),
    )


def _student_crossovers(run: Experiments) -> Iterator[Claim]:
    """These claims are about ratios, which are differences of the crossovers' logarithms."""
    crossovers = {
        network: Censored.log_crossover(gains)
        for network, aucs in run.networks("students").items()
        if (gains := aucs.gains())
    }
    alike = [crossovers[network] for network in _SAME_CROSSOVER if network in crossovers]
    resnet, lacking = crossovers.get("resnet50"), _lacking(_SAME_CROSSOVER, crossovers)
    found = widest_gap([alike]).exp() if len(alike) > 1 else None
    text = "Ratio of the highest to the lowest crossover of the pretrained DenseNets and ConvNeXt"
    yield Claim("cross-together", "students", text, "all at 100", (0, 2), found, "ratio", lacking)
    found = resnet.minus_mean_of(alike).finding().exp() if resnet and alike else None
    text = "Ratio of ResNet-50's crossover to that of the pretrained DenseNets and ConvNeXt"
    yield Claim("resnet-later", "students", text, "later", (1, inf), found, "ratio", lacking)


def _densenet_depth(run: Experiments) -> Iterator[Claim]:
    networks = run.networks("students")
    gold_only = {n: networks[n].where(n_weak=0) for n in published.DENSENETS if n in networks}
    counts = {count for aucs in gold_only.values() for count in aucs.cells.n_gold if count >= 50}
    groups = [
        [Censored.of(at.mean()) for aucs in gold_only.values() if (at := aucs.where(n_gold=count))]
        for count in sorted(counts)
    ]
    yield Claim(
        "densenets",
        "students",
        "Largest gap in gold-only AUC between DenseNet-121, -169 and -201, from 50 gold labels up",
        "no trend",
        (-inf, 0.03),
        widest_gap(groups) if any(len(group) > 1 for group in groups) else None,
        lacking=_lacking(published.DENSENETS, gold_only),
        is_gold_only=True,
    )


def _structured_noise(run: Experiments) -> Iterator[Claim]:
    for name, accepted in {"pcam": (-inf, -0.05), "chest": (0, inf)}.items():
        labeler, controls = run.experiment(f"noise_{name}").with_weak, _RANDOM_CONTROLS[name]
        gaps = {
            control: gap.mean()
            for control in controls
            if (gap := labeler.minus(run.experiment(f"noise_{name}", control).with_weak))
        }
        text = f"AUC with the labeler minus AUC with random flips on {published.DATASETS[name]}"
        yield Claim(
            f"noise-{name}",
            f"noise_{name}",
            text + (" (the lower result of two flip rates)" if len(controls) > 1 else ""),
            f"{published.LABELER_MINUS_RANDOM[name]:+}",
            accepted,
            smallest(list(gaps.values())) if gaps else None,
            lacking=_lacking(controls, gaps),
        )


def _filter_effect(run: Experiments) -> Iterator[Claim]:
    aucs, effects = run.networks("filter").get("densenet121"), None
    if aucs and aucs.where(filter="confident") and aucs.where(filter="none"):
        filtered, unfiltered = (aucs.where(filter=[name, ""]) for name in ("confident", "none"))
        effects = effect_by_regime(filtered, unfiltered)
    for regime, side, accepted in (("helps", "below", (-inf, 0)), ("hurts", "above", (0, inf))):
        found, remark = None, ""
        if effects is not None and regime in effects:
            found = Finding.of(effects[regime].mean())
        elif effects is not None:
            found, remark = _UNKNOWN, f"no point's regime is '{regime}'"
        text = f"Filter's effect on the AUC {side} the crossover"
        value = f"{published.FILTER_EFFECT[regime]:+}"
        yield Claim(f"filter-{side}", "filter", text, value, accepted, found, remark=remark)


def _lacking(needed: list[str], present: Container[str]) -> tuple[str, ...]:
    return tuple(name for name in needed if name not in present)

"""Describe the model that `goldcross fit` exports in a model card, which names no image."""

from dataclasses import dataclass

from goldcross.core.head.scores import Scores
from goldcross.data.dataset import Dataset
from goldcross.model.card import HEAD_SPEED, PLOT_FILE, STUDENT_SPEED, ModelCard
from goldcross.model.head_result import HeadResult
from goldcross.model.labelled import LabelledPredictions
from goldcross.report import assessment
from goldcross.report.assessment import Assessment, assess_held_out, assess_new_images, class_table
from goldcross.report.formats import as_markdown
from goldcross.report.render import render
from goldcross.report.score_plot import score_plot
from goldcross.report.specs import ModelFacts
from goldcross.report.student import StudentResult


@dataclass(frozen=True)
class ModelScores:
    held_out: Assessment
    test: Assessment | None  # None unless the user gave a test split with labels.

    @property
    def main(self) -> Assessment:
        """The scores to lead with."""
        return self.test if self.test and self.test.auc else self.held_out


@dataclass(frozen=True)
class Described:
    card: ModelCard
    scores: ModelScores  # Of the model that is exported.
    plot: bytes | None  # The PNG that the card shows.


def describe_model(
    facts: ModelFacts, dataset: Dataset, head: HeadResult, student: StudentResult | None = None
) -> Described:
    """The card of the student if there is one, and otherwise that of the head."""

    def assess(
        held_out: LabelledPredictions, scores: Scores, test: LabelledPredictions
    ) -> ModelScores:
        inner = assess_held_out(held_out, scores, facts.sensitivity)
        outer = assess_new_images(test, inner.thresholds) if len(test.images) else None
        return ModelScores(inner, outer)

    scored = dataset.representative(head.gold)
    of_head = assess(
        LabelledPredictions.of(dataset, scored, head.probabilities[scored]),
        head.scores,
        LabelledPredictions.of(dataset, head.test, head.test_probabilities),
    )
    scores = assess(student.held_out, student.scores, student.test) if student else of_head
    shown = "the test split" if scores.main is scores.test else "held-out gold images"
    plot = score_plot(scores.main, f"On {shown}")
    content = {
        "facts": facts,
        "data": dataset,
        "head": head,
        "n_picked": len(head.gold) - len(scored),
        "student": student,
        "scores": scores,
        "head_scores": of_head,
        "cautions": [note.text for note in dataset.notes if note.kind == "caution"],
        "other_notes": [note.text for note in dataset.notes if note.kind != "caution"],
        "plot_file": plot and PLOT_FILE,
        "table": lambda assessed: as_markdown(class_table(assessed)),
        "auc_text": assessment.auc_text,
        "speeds": {"head": HEAD_SPEED, "student": STUDENT_SPEED},
    }
    card = ModelCard(
        classes=dataset.classes,
        task=dataset.task,
        scale=student.calibration.scale if student else 1,
        shifts=student.calibration.shifts.tolist() if student else [],
        intensity_scales=dataset.scales,
        readme=render("card.md", **content),
        summary=render("fit.txt", **content),
        sensitivity=facts.sensitivity,
        thresholds=scores.held_out.thresholds,
        class_of_label=facts.class_of_label,
    )
    return Described(card, scores, plot)

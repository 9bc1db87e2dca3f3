"""The settings that `--config` takes. They say which study to run and how, and what to export."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from goldcross.base.errors import StudyError, suggestion
from goldcross.training.settings import CUDA_MODES


@dataclass(frozen=True)
class Config:
    study: str
    resources: str = "resources"
    keep_results: bool = False
    checkpoint_minutes: float = 5
    cuda: str = "eager"
    only: str | None = None
    budget: int | None = None
    pool: int | None = None  # It replaces the study's `decision.pool`.
    shards: int | None = None  # The jobs that share an embedding. None lets the machine decide.
    # These two are options of `fit`. With no student, it exports the head.
    student: str | None = None
    sensitivity: float | None = None  # It replaces the study's `decision.sensitivity`.
    # These three select a variant of the study, which has a results folder of its own.
    labeler: str | None = None
    shrink: str | None = None
    source: str | None = None

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Config:
        """Check the keys and values of Snakemake's `config`."""
        known = [own.name for own in fields(cls)]
        for key in given.keys() - known:
            raise StudyError(f"--config: unknown key '{key}'. {suggestion(key, known)}")
        texts = {key: str(value) for key, value in given.items() if value is not None}
        minutes = texts.pop("checkpoint_minutes", str(cls.checkpoint_minutes))
        budget, keep_results = texts.pop("budget", ""), texts.pop("keep_results", "")
        if not re.fullmatch(r"\d*\.?\d+", minutes):
            raise StudyError(f"--config: checkpoint_minutes must be a number, but is '{minutes}'.")
        if not re.fullmatch(r"|[1-9]\d{0,8}", budget):
            raise StudyError(f"--budget: must be a number of gold labels, but is '{budget}'.")
        if not re.fullmatch(r"|[1-9]\d{1,8}", pool := texts.pop("pool", "")):
            raise StudyError(f"--config: pool must be a number from 10 up, but is '{pool}'.")
        if not re.fullmatch(r"|[1-9]\d{0,2}", shards := texts.pop("shards", "")):
            raise StudyError(f"--config: shards must be a number from 1 to 999, but is '{shards}'.")
        if not re.fullmatch(r"\w[\w.-]*", student := texts.get("student", "none")):
            raise StudyError(
                f"--student: must be a timm name such as resnet18.a1_in1k, but is '{student}'."
            )
        if not re.fullmatch(r"|0?\.\d*[1-9]\d*", sensitivity := texts.pop("sensitivity", "")):
            raise StudyError(
                f"--sensitivity: must be above 0 and below 1, such as 0.95, but is '{sensitivity}'."
            )
        if (mode := texts.get("cuda", cls.cuda)) not in CUDA_MODES:
            raise StudyError(f"--config: cuda cannot be '{mode}'. {suggestion(mode, CUDA_MODES)}")
        return cls(
            keep_results=keep_results.lower() == "true",
            checkpoint_minutes=float(minutes),
            budget=int(budget) if budget else None,
            pool=int(pool) if pool else None,
            shards=int(shards) if shards else None,
            sensitivity=float(sensitivity) if sensitivity else None,
            **texts,
        )

    @property
    def resources_folder(self) -> Path:
        """The cache of downloads, decoded pixels and embeddings, which studies share."""
        return Path(self.resources).expanduser()

"""A data set's encoders, as far as they are known before any job has run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from goldcross.base.catalog import (
    DEFAULT_ENCODERS,
    ENCODERS,
    UNKNOWN_LICENCE,
    encoder_repo,
    pinned,
)
from goldcross.base.errors import StudyError, suggestion
from goldcross.data.index import cached_checksum, fingerprint_folder
from goldcross.encoders.formats import OPEN_CLIP, TRANSFORMERS, model_format, stretches_images
from goldcross.encoders.settings import EncoderSettings
from goldcross.study.file import StudyFile
from goldcross.study.labelers import HubModel, LocalModel, StudyLabeler


@dataclass(frozen=True)
class Network:
    """An encoder that goldcross runs itself."""

    model: HubModel | LocalModel

    @property
    def name(self) -> str:
        if isinstance(self.model, LocalModel):
            return self.model.folder.name
        short_names = {entry.repo: name for name, entry in ENCODERS.items()}
        return short_names.get(self.model.repo, self.model.repo)

    @property
    def description(self) -> str:
        """For reports and model cards, which people send on, so it names no path."""
        if isinstance(self.model, LocalModel):
            return f"the local model {self.name}"
        return f"{self.model.repo} at {self.model.revision or 'its newest revision when fetched'}"

    @property
    def licence(self) -> str:
        if isinstance(self.model, LocalModel):
            return UNKNOWN_LICENCE
        return pinned(self.model.repo).licence

    @property
    def settings(self) -> EncoderSettings:
        if isinstance(self.model, LocalModel):
            return EncoderSettings()
        entry = pinned(self.model.repo)
        return EncoderSettings(entry.side, entry.earlier_blocks)

    @property
    def embeds_as_labeler(self) -> bool:
        """Whether its vectors are those that the model gives as a labeler."""
        if isinstance(self.model, LocalModel):
            return stretches_images(self.model.folder)
        return pinned(self.model.repo).stretches

    @property
    def is_in_catalog(self) -> bool:
        return self.name in ENCODERS and isinstance(self.model, HubModel)


@dataclass(frozen=True)
class EmbeddingFile:
    """An encoder that was run elsewhere."""

    path: Path
    checksum: str


def study_encoders(
    file: StudyFile, dataset: str, labelers: Iterable[StudyLabeler], resources: Path
) -> list[Network | EmbeddingFile]:
    """The encoders that the data set lists, or else the default ones for these labelers."""
    place, found = ("datasets", dataset, "encoders"), list[Network | EmbeddingFile]()
    if not (entries := file.study.datasets[dataset].encoders):
        return [*default_encoders(labeler.model for labeler in labelers if labeler.model)]
    for entry in entries:
        encoder: Network | EmbeddingFile
        if entry.embeddings:
            path = file.existing(place, entry.embeddings)
            if not path.is_file():
                raise file.error(place, f"{path} is a folder. `embeddings` takes an .npz file.")
            encoder = EmbeddingFile(path, cached_checksum(path, resources))
        else:
            try:
                encoder = find_network(str(entry.model), file.path.parent, resources)
            except StudyError as error:
                raise file.error(place, error) from error
        if encoder in found:
            raise file.error(
                place, f"'{entry.model or entry.embeddings}' is there twice. Keep one."
            )
        found.append(encoder)
    return found


def default_encoders(labeler_models: Iterable[HubModel | LocalModel] = ()) -> list[Network]:
    """The labelers' models stand in for the first of the catalog's default encoders."""
    first, *others = (_from_hub(encoder_repo(name)) for name in DEFAULT_ENCODERS)
    return list(map(Network, dict.fromkeys([*(list(labeler_models) or [first]), *others])))


def find_network(name: str, base: Path, resources: Path) -> Network:
    """`name` is a catalog name, a timm name, a Hub id, or a folder's path relative to `base`."""
    folder, repo = base / Path(name).expanduser(), encoder_repo(name)
    if model_format(folder):
        # The path is written as a labeler's is, so that the two are seen to be one model.
        folder = folder.resolve()
        folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        return Network(LocalModel(folder, fingerprint_folder(folder, resources)))
    if name.endswith(".npz"):
        raise StudyError(f"'{name}' is no model. In a study, write {{embeddings: {name}}}.")
    if name.endswith(".untrained"):
        raise StudyError(f"'{name}' has no weights. An encoder must be pretrained.")
    meant_as_folder = "/" in name and folder.parent.is_dir()
    if meant_as_folder or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*|[a-z0-9_]+(\.[\w.-]+)?", repo):
        raise StudyError(
            f"'{name}' is no catalog name, timm name, Hub id (owner/name), or folder with "
            f"{OPEN_CLIP} or {TRANSFORMERS}. {suggestion(name, ENCODERS)}"
        )
    return Network(_from_hub(repo))


def _from_hub(repo: str) -> HubModel:
    return HubModel(repo, pinned(repo).revision)

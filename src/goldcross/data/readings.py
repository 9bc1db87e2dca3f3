"""Give an image one label, where a table has a row for each of its findings or readers."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from goldcross.data.annotations import Annotations
from goldcross.data.names import key

_LEAST_SHARE_WITH_SEVERAL = 0.1  # Fewer images with differing rows are more likely slips.


class Reading(NamedTuple):
    line: int
    reader: str  # Empty where the table names none.
    classes: list[str]


def combine_readings(
    readings: dict[str, list[Reading]],
    annotations: Annotations,
    table: Path,
    *,
    rows_are_findings: bool,
) -> list[str]:
    """Add the labels to `annotations`, and return the problems. Readers vote, and findings are joined."""
    by_reader: dict[tuple[str, str], list[Reading]] = defaultdict(list)
    for image, own in readings.items():
        for reading in own:
            by_reader[image, reading.reader].append(reading)
    differing = {place: own for place, own in by_reader.items() if len(set(map(_keys, own))) > 1}
    if differing and not (rows_are_findings or _look_like_findings(by_reader, len(differing))):
        return [
            f"lines {own[0].line} and {own[-1].line} disagree about '{image}'. Keep one row. If "
            "rows are findings that occur together, set `task: multi-label`. If they are several "
            "readers' labels, name the readers' column in `columns: {reader: NAME}`."
            for (image, _), own in differing.items()
        ]
    if differing:
        annotations.add_note("The rows of an image are its findings, and are joined.")

    votes = defaultdict(list)
    for (image, _), own in by_reader.items():
        votes[image].append({key(name): name for reading in own for name in reading.classes})
    exclusive = all(len(vote) == 1 for own in votes.values() for vote in own)
    problems, disputed, tied = [], 0, 0
    for image, ballots in votes.items():
        classes, line = _majority(ballots, exclusive=exclusive), readings[image][0].line
        disputed += any(ballot.keys() != ballots[0].keys() for ballot in ballots)
        if classes is None:
            tied += 1
        elif set(map(key, annotations.labels.setdefault(image, classes))) != set(map(key, classes)):
            problems.append(f"line {line} and earlier labels disagree about '{image}'. Keep one.")
        annotations.lines[image] = table, line
    if disputed:
        annotations.add_note(
            f"Readers disagree about {disputed:,} images. The majority's label is used, and "
            f"{tied:,} images with a tie count as unlabelled."
        )
    return problems


def _keys(reading: Reading) -> frozenset[str]:
    return frozenset(map(key, reading.classes))


def _look_like_findings(rows: dict[tuple[str, str], list[Reading]], differing: int) -> bool:
    """Unnamed readers also agree with each other, and each reads about the same images."""
    if any(not reading.classes for own in rows.values() for reading in own):
        return True  # Rows that say that a finding is absent.
    repeats = any(len(set(map(_keys, own))) < len(own) for own in rows.values())
    classes = {name for own in rows.values() for reading in own for name in _keys(reading)}
    common = differing >= max(3, _LEAST_SHARE_WITH_SEVERAL * len(rows))
    return common and len(classes) > 2 and not repeats


def _majority(ballots: list[dict[str, str]], *, exclusive: bool) -> list[str] | None:
    """None for a tie. Each ballot holds one reader's classes, by their key."""
    names = {own: name for ballot in ballots for own, name in ballot.items()}
    if len(ballots) == 1:
        return list(names.values())
    counts = Counter(own for ballot in ballots for own in ballot)
    if exclusive:
        winners = [own for own, count in counts.items() if count == max(counts.values())]
        return [names[winners[0]]] if len(winners) == 1 else None
    if any(2 * count == len(ballots) for count in counts.values()):
        return None
    return [names[own] for own, count in counts.items() if 2 * count > len(ballots)]

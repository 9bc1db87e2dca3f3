"""Give an image one label, where a table has a row for each of its findings or readers."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from goldcross.data.annotations import Annotations
from goldcross.data.names import key

# If fewer images have rows that differ, those rows are more likely mistakes than findings.
_LEAST_SHARE_WITH_SEVERAL = 0.1


class Reading(NamedTuple):
    """The label that one row gives, and the person who gave it."""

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
    """Add one label per image to `annotations`, and return the problems that were found.

    The rows of one reader are joined as findings. Several readers decide by majority.
    """
    by_reader: dict[tuple[str, str], list[Reading]] = defaultdict(list)
    for image, rows in readings.items():
        for reading in rows:
            by_reader[image, reading.reader].append(reading)
    differing = {place: rows for place, rows in by_reader.items() if len(set(map(_keys, rows))) > 1}
    if differing and not (rows_are_findings or _look_like_findings(by_reader, len(differing))):
        return [
            f"lines {rows[0].line} and {rows[-1].line} disagree about '{image}'. Keep one row. If "
            "rows are findings that occur together, set `task: multi-label`. If they are several "
            "readers' labels, name the readers' column in `columns: {reader: NAME}`."
            for (image, _), rows in differing.items()
        ]
    if differing:
        annotations.add_note("The rows of an image are its findings, and are joined.")

    votes = defaultdict(list)
    for (image, _), rows in by_reader.items():
        votes[image].append({key(name): name for reading in rows for name in reading.classes})
    exclusive = all(len(vote) == 1 for ballots in votes.values() for vote in ballots)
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


def _look_like_findings(by_reader: dict[tuple[str, str], list[Reading]], differing: int) -> bool:
    """Whether an image's differing rows are its findings, rather than unnamed readers' labels.

    Readers would often repeat each other's label, which a list of findings never does.
    """
    if any(not reading.classes for rows in by_reader.values() for reading in rows):
        return True  # Rows that say that a finding is absent.
    repeats = any(len(set(map(_keys, rows))) < len(rows) for rows in by_reader.values())
    classes = {name for rows in by_reader.values() for reading in rows for name in _keys(reading)}
    common = differing >= max(3, _LEAST_SHARE_WITH_SEVERAL * len(by_reader))
    return common and len(classes) > 2 and not repeats


def _majority(ballots: list[dict[str, str]], *, exclusive: bool) -> list[str] | None:
    """The majority's classes, or None for a tie. A ballot holds one reader's classes by key."""
    names = {class_key: name for ballot in ballots for class_key, name in ballot.items()}
    if len(ballots) == 1:
        return list(names.values())
    counts = Counter(class_key for ballot in ballots for class_key in ballot)
    if exclusive:
        winners = [
            class_key for class_key, count in counts.items() if count == max(counts.values())
        ]
        return [names[winners[0]]] if len(winners) == 1 else None
    if any(2 * count == len(ballots) for count in counts.values()):
        return None
    return [names[class_key] for class_key, count in counts.items() if 2 * count > len(ballots)]

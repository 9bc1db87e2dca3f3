"""Keep the cells and caches of goldcross 0.4.0, whose stages had no versions.

Its state file, of format 1, knew each stage's code by a hash alone. The released code gave the
same results as version 1 of each stage, so its hashes are read as that version. A hash of edited
code is not in the list, and that stage is redone.

Two things did change. Deep and DICOM images are now decoded differently, which shows in the specs.
And where a student ignored an edge of its images, it now gets them with a border. No spec shows
that, so such students are listed as outdated, which adds `with_border` to their specs.
"""

from dataclasses import dataclass
from importlib.util import find_spec

from goldcross.base.catalog import STUDENTS
from goldcross.base.errors import StudyError
from goldcross.jobs.versions import version_name
from goldcross.stages.features import features_side
from goldcross.study.schema import Study

_HASHES_OF_0_4_0 = {
    "images": "2373af3f2c285eb1",
    "labels": "793e2bfc8e7910fe",
    "pixels": "db8627e3eb04b9ec",
    "embed": "ab874b722f944007",
    "prompts": "8a64a0faa574a123",
    "score": "c1db24a5d2591b25",
    "weak_labels": "ad90fbbdf5707fc4",
    "control": "470f340e12761398",
    "train": "3bc5aa10f90611b3",
    "features": "c67fa85a1f9d84d0",
}
_OLD_NAMES = {"weak_labels": "filter"}
_STRIDE = 32  # The catalog's students read all of an image whose side is a multiple of this.


@dataclass(frozen=True)
class Migrated:
    """These are fields of `runs.state.State`."""

    actual_code: dict[str, str]
    code: dict[str, str]
    outdated_students: list[str]


def migrate_format_1(actual_code: dict[str, str], code: dict[str, str], study: Study) -> Migrated:
    migrated = Migrated({}, {}, _students_with_a_border(study))
    for stage, released in _HASHES_OF_0_4_0.items():
        if (old := _OLD_NAMES.get(stage, stage)) in code:
            is_released = actual_code[old] == released
            migrated.actual_code[stage] = version_name(1) if is_released else actual_code[old]
            migrated.code[stage] = code[old]
    return migrated


def _students_with_a_border(study: Study) -> list[str]:
    sides = set()
    for name, data in study.datasets.items():
        grids = (own for own in study.experiments.values() if name in (own.dataset or [name]))
        for student in {study.student_for(name), *(s for own in grids for s in own.student)}:
            sides |= {(student, data.size), (student, features_side(data.size, student))}
    return sorted({student for student, side in sides if _may_have_a_border(student, side)})


def _may_have_a_border(student: str, side: int) -> bool:
    if student in STUDENTS and side % _STRIDE == 0:
        return False
    if not find_spec("timm"):  # The launcher cannot tell, and a stale cell is the worse mistake.
        return True
    from goldcross.training.students import Student

    try:
        return Student(student, side, n_classes=2, weights=None).side != side
    except StudyError:  # Planning refuses this student later, with its place in the study file.
        return True

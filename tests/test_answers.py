"""The replacement of an answer's files, stopped at each of its steps."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

from goldcross.base.files import write_text
from goldcross.jobs.answers import finish_replacements, is_in_place, new_answer

RECEIPT = "work/fit_export/receipt.json"
NAMES = ("fit.txt", "model/a/weights", "model/a/card")
KEPT = {"model/a/notes": "mine", "model/renamed/weights": "earlier"}


class PowerCut(BaseException):
    pass


def publish(results, spec):
    with new_answer(results / RECEIPT, spec) as folder:
        for name in NAMES:
            write_text(folder / name, spec)


def visible(results):
    files = (path for path in results.rglob("*") if path.is_file())
    texts = {str(path.relative_to(results)): path.read_text() for path in files}
    return {name: text for name, text in texts.items() if not name.startswith((".", "work/"))}


def cut_power_after(renames, patch):
    count, rename = itertools.count(), Path.rename

    def limited(path, target):
        if next(count) >= renames:
            raise PowerCut
        return rename(path, target)

    patch.setattr(Path, "rename", limited)
    patch.setattr(os, "fork", lambda: 1)  # A child would count on its own copy of `count`.
    patch.setattr(os, "waitpid", lambda *_: None)


def test_a_replacement_that_stops_at_any_step_mixes_nothing_and_is_finished_later(
    tmp_path, monkeypatch
):
    for renames in itertools.count():
        results = tmp_path / str(renames)
        publish(results, "old")
        for name, text in (KEPT | {"model/forecast+dropped.png": "old"}).items():
            write_text(results / name, text)
        with monkeypatch.context() as patch, suppress(PowerCut):
            cut_power_after(renames, patch)
            publish(results, "new")
        assert not {"old", "new"} <= set(visible(results).values())
        assert not is_in_place(results / RECEIPT, "old")
        finish_replacements(results)
        assert visible(results) == dict.fromkeys(NAMES, "new") | KEPT
        assert not list(results.glob(".incoming-*"))
        if is_in_place(results / RECEIPT, "new"):
            break
    assert renames == 6  # Two entries move out, two move in, and two are kept.
    (results / NAMES[-1]).unlink()
    assert not is_in_place(results / RECEIPT, "new")

"""The whole DAG on a tiny study, and the ways to run it."""

import os
import re
import shlex
import shutil
import sys
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import STUDENT, edit, launch
from sklearn.metrics import roc_auc_score
from tiny_study import CELLS, ONE_CELL, RESULTS, redone, run

import goldcross
from goldcross.base.files import read_arrays

pytestmark = pytest.mark.usefixtures("finished")


def test_prints_the_answer_and_where_the_report_is(first_run):
    folder, printed = first_run
    assert (RESULTS / "answer.txt").read_text() in printed
    assert f"Report: {folder / RESULTS / 'report.html'}" in printed
    assert "90% interval" in printed
    assert "Report: " in run().stdout


def test_tables_agree_with_the_predictions():
    cells = pd.read_csv(RESULTS / "tables/cells.csv")
    assert len(cells) == 9
    for cell in cells.itertuples():
        saved = read_arrays(Path(cell.path).with_name("predictions.npz"))
        assert cell.auc == pytest.approx(roc_auc_score(saved["targets"], saved["logits"]))
    assert cells[cells.n_weak == 0].loc[:, "labeler":"method"].isna().all(axis=None)

    crossover = pd.read_csv(RESULTS / "tables/crossover.csv").query("labeler == 'vendor'").iloc[-1]
    assert crossover.status == goldcross.find_crossover(cells[cells.labeler != "vlm"]).status

    splits = pd.read_csv(RESULTS / "tables/splits.csv")
    test = splits.split == "test"
    scores = pd.read_csv("scores.csv").malignant[test]
    labelers = pd.read_csv(RESULTS / "tables/labelers.csv", index_col="labeler")
    assert labelers.auc["vendor"] == pytest.approx(roc_auc_score(scores.index % 2, scores))


def test_only_images_html_shows_the_users_images():
    report, images = ((RESULTS / name).read_text() for name in ("report.html", "images.html"))
    assert "secret" in images
    assert "secret" not in report
    assert report.count("<img") == len(list((RESULTS / "figures").glob("*.pdf"))) == 4
    assert not re.search(r'src="(?!data:)', report)


def test_a_forced_cell_runs_alone_and_predicts_the_same():
    before = read_arrays(ONE_CELL.with_name("predictions.npz"))["logits"]
    log = ONE_CELL.with_name("train.log").read_text()
    command = shlex.split(log.partition("alone:\n")[2].partition("\n")[0])
    assert redone("--force", str(ONE_CELL)) == (set(), {str(ONE_CELL.parent.relative_to(CELLS))})
    assert ": AUC " in launch(*command).stderr
    assert ONE_CELL.stat().st_mtime > 1e9
    assert np.array_equal(read_arrays(ONE_CELL.with_name("predictions.npz"))["logits"], before)


def test_named_cells_share_all_cores_and_long_cells_go_first():
    def dry_run(*targets):
        options = "--config", "study=tiny.yaml", "-c", "4", "-n", "--forcerun", "train"
        text = launch("snakemake", *map(str, targets), *options).stdout
        return re.findall(r"^rule train:\n(?:  .*\n)+", text, re.MULTILINE)

    assert all("threads:" not in job for job in dry_run())
    short = CELLS / "gold-only/gold-4_weak-0_seed-0/metrics.json"
    jobs = dry_run(short, ONE_CELL)
    assert ["threads: 2" in job for job in jobs] == [True, True]
    first = max(jobs, key=lambda job: float(re.search(r"priority: (.*)", job)[1]))
    assert str(ONE_CELL) in first


def test_a_selection_trains_its_cells_and_reports_beside_the_whole_report():
    edit(Path("tiny.yaml"), "seeds: 2", "seeds: 3")
    whole = (RESULTS / "report.html").read_text()
    assert "9 done, 0 failed, 0 stale, 4 left.\nAbout 1 min" in status()
    printed = run("only=labeler:vendor,seed:2,gold:4").stdout
    assert "Partial report: 2 of 13 cells are missing" in printed
    assert "crossover is" not in printed
    assert (RESULTS / "report.html").read_text() == whole
    assert (RESULTS / "selection/report.html").read_text().count(">missing<") == 2 + 1
    assert len(pd.read_csv(RESULTS / "selection/tables/cells.csv")) == 11
    assert pd.read_csv(RESULTS / "selection/tables/crossover.csv").empty
    assert {cell.rpartition("/")[2] for cell in redone()[1]} == {
        "gold-12_weak-0_seed-2",
        "gold-12_weak-30_seed-2",
    }
    edit(Path("tiny.yaml"), "a dark spot", "a dim spot")
    assert "10 done, 0 failed, 1 stale, 2 left" in status()


def status():
    return launch("env", "PYTHONPATH=src", "goldcross", "status", "tiny.yaml").stdout


def test_a_cell_that_snakemake_deleted_is_put_back_not_trained():
    before = ONE_CELL.read_text()
    ONE_CELL.unlink()
    assert "9 done" in status()
    assert "put back" in run("--until", "train").stderr
    assert ONE_CELL.read_text() == before


HOST = """\
module study:
    snakefile: "workflow/Snakefile"
    config: {"study": "tiny.yaml"}

use rule * from study as goldcross_*

rule mine:
    input: rules.goldcross_collect.output.cells
    output: "copy.csv"
    shell: "cp {input} {output}"
"""


def test_it_works_as_a_module_under_other_names():
    Path("host.smk").write_text(HOST)
    shutil.rmtree(ONE_CELL.parent)
    shutil.rmtree(RESULTS / "tables")
    assert "rule goldcross_all:" in launch("snakemake", "-n", "--snakefile", "host.smk").stdout
    done = launch("snakemake", "copy.csv", "--snakefile", "host.smk", "--cores", "1")
    assert "9 cells, 1 to train now" in done.stderr
    assert len(pd.read_csv("copy.csv")) == 9


def test_snakemakes_own_report_holds_the_provenance():
    run("--report", "provenance.zip")
    names = zipfile.ZipFile("provenance.zip").namelist()
    assert sum(name.endswith(".png") and "curves" in name for name in names) >= 2
    assert any(name.endswith("crossover.csv") for name in names)


def test_prepare_fetches_and_checks_but_reads_no_image():
    Path("d.yaml").write_text("extends: quickstart")
    text = launch("goldcross", "prepare", "d.yaml", "-n", "--verbose").stdout
    assert Counter(re.findall(r"^(?:local)?rule (\w+):", text, re.MULTILINE)) == {
        **dict.fromkeys(["download", "fetch_student", "prepare"], 1),
        "fetch_labeler": 2,  # The labeler, which is also an encoder, and the second encoder.
        "environment": 4,
    }


def test_prepare_fetches_the_encoders_and_the_student_of_a_study_with_no_grid():
    data = "images: photos, labels: gold.csv, size: 32, labelers: {v: {scores: scores.csv}}"
    Path("d.yaml").write_text(f"datasets: {{d: {{{data}}}}}")

    def fetched(goal):
        text = launch("goldcross", goal, "d.yaml", "-n", "--verbose").stdout
        return sorted(
            re.findall(r"^    output: resources/(labelers|students)/(.+)", text, re.MULTILINE)
        )

    prepared = fetched("prepare")
    assert [kind for kind, _ in prepared] == ["labelers", "labelers", "students"]
    assert prepared == fetched("decide")


def test_an_environment_is_checked_by_importing_what_its_stages_need():
    run("--force", str(stamp := RESULTS / "work/environment/data.txt"))
    assert stamp.read_text() == f"{sys.prefix}\n"


def test_a_cell_from_other_settings_is_never_collected():
    edit(ONE_CELL, '"max_epochs": 2', '"max_epochs": 3')
    os.utime(ONE_CELL, (2e9, 2e9))
    failed = run(
        "--allowed-rules", "collect", "--force", str(RESULTS / "tables/cells.csv"), check=False
    )
    assert failed.returncode
    assert f"other settings, data or code: {ONE_CELL}" in failed.stderr


def test_bad_input_stops_the_plan_with_one_message():
    edit(Path("tiny.yaml"), "seeds: 2", "seds: 2")
    failed = run(check=False)
    assert failed.returncode
    assert failed.stderr.splitlines()[-1].endswith("unknown key. Did you mean 'seeds'?")
    assert "Traceback" not in failed.stderr


def test_damaged_images_are_named_before_any_embedding():
    for name in ("secret170.png", "secret171.png"):
        Path("photos", name).write_text(name)
    failed = run(check=False)
    message = failed.stderr.rpartition("\nError: ")[2]
    assert "secret170.png is damaged" in message
    assert "secret171.png is damaged" in message
    assert "Traceback" not in failed.stderr
    assert "Embedding" not in failed.stderr


def test_goldcross_run_checks_a_builtins_counts_before_any_download_of_weights(
    tmp_path_factory, monkeypatch
):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    grid = f"{{student: {STUDENT}, gold: 1700}}"
    Path("big.yaml").write_text(f"datasets: {{d: {{builtin: digits}}}}\nexperiments: {{e: {grid}}}")
    failed = launch("goldcross", "run", "big.yaml", "--config", "resources=cache", check=False)
    assert re.search(r"Error: big.yaml: .* asks for 1700, but the pool has 12\d\d ", failed.stderr)
    assert not Path("cache/labelers").exists()

"""The whole DAG on a tiny study, and what each kind of edit redoes."""

import os
import re
import shlex
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import STUDENT, copy_checkout, edit, launch, picture, save_picture
from sklearn.metrics import roc_auc_score

import goldcross
from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell
from goldcross.files import read_arrays

RESULTS = Path("results/tiny")
CELLS = RESULTS / f"cells/spots/{STUDENT}/fair"
ONE_CELL = CELLS / "vendor+merge/gold-4_weak-30_seed-0/metrics.json"
REPORTING = {"analyse", "tables", "figures", "report", "all"}
AFTER_ANY_CHANGE = REPORTING | {"check", "collect", "assess", "gallery"}
RELABELLING = {"labels", "score", "filter"}


def run(*options, check=True):
    return launch("snakemake", "--config", "study=tiny.yaml", *options, "-c", "all", check=check)


def redone(*options):
    """The rules and the cells of a dry run."""
    text = run(*options, "-n").stdout
    rules = Counter(re.findall(r"^(?:local)?rule (\w+):", text, re.MULTILINE))
    cells = re.findall(rf"^    output: {CELLS}/(\S+)/metrics.json", text, re.MULTILINE)
    assert len(cells) == rules["train"]
    assert rules or "Nothing to be done" in text
    return set(rules) - {"train"}, set(cells)


def all_cells(source="*"):
    return {str(path.relative_to(CELLS)) for path in CELLS.glob(f"{source}/*")}


def dataset():
    (path,) = (RESULTS / "work/labels").iterdir()
    return Dataset.load(path)


def flip_label(image):
    table = pd.read_csv("gold.csv", index_col="file")
    table.loc[image, "diagnosis"] = {"benign": "malignant", "malignant": "benign"}[
        table.loc[image, "diagnosis"]
    ]
    table.to_csv("gold.csv")
    os.utime("gold.csv", (0, 0))  # As when an older copy is put back.


@pytest.fixture(scope="module")
def first_run(pristine, tmp_path_factory):
    """A checkout of its own, so that tests can edit the code."""
    folder = tmp_path_factory.mktemp("première étude")
    shutil.copytree(pristine, folder, dirs_exist_ok=True)
    copy_checkout(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder, run().stdout


@pytest.fixture(autouse=True)
def finished(first_run, tmp_path, monkeypatch):
    """Each test gets a copy in another place, with new timestamps."""
    shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)
    for path in tmp_path.rglob("*"):
        os.utime(path, (1e9, 1e9))
    monkeypatch.chdir(tmp_path)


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


def test_comments_timestamps_cores_and_a_move_redo_nothing():
    edit(Path("tiny.yaml"), "size: 16", "size: 16  # small")
    edit(Path("src/goldcross/training/loop.py"), '"""The one', '# A comment.\n"""The only')
    for path in (Path("gold.csv"), Path("photos/secret000.png")):
        path.touch()
    assert redone("--max-threads", "1", "--set-threads", "train=7") == (set(), set())


def test_a_copy_with_timestamps_in_any_order_trains_nothing():
    rng = np.random.default_rng(0)
    for path in Path().rglob("*"):
        os.utime(path, (when := rng.uniform(1e9, 1.5e9), when))
    assert redone()[1] == set()
    shutil.rmtree(".snakemake")
    assert redone()[1] == set()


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
    text = launch("goldcross", "prepare", "d.yaml", "-n").stdout
    assert Counter(re.findall(r"^(?:local)?rule (\w+):", text, re.MULTILINE)) == {
        **dict.fromkeys(["download", "fetch_labeler", "fetch_student", "prepare"], 1),
        "environment": 4,
    }


def test_a_table_saved_another_way_trains_nothing():
    pd.read_csv("gold.csv")[::-1].to_csv("gold.csv", sep=";", index=False)
    assert redone() == (set(), set())


def test_a_new_seed_trains_only_new_cells_even_after_the_cache_is_lost():
    edit(Path("tiny.yaml"), "seeds: 2", "seeds: 3")
    new = {cell.replace("seed-1", "seed-2") for cell in all_cells() if "seed-1" in cell}
    assert redone() == (AFTER_ANY_CHANGE | {"filter"}, new)
    shutil.rmtree("resources")
    assert redone()[1] == new


def test_a_new_gold_count_trains_only_new_cells():
    edit(Path("tiny.yaml"), "gold: [4, 12]", "gold: [4, 8, 12]")
    new = {cell.replace("gold-12", "gold-8") for cell in all_cells() if "gold-12" in cell}
    assert redone() == (AFTER_ANY_CHANGE | {"filter"}, new)


def test_new_prompts_embed_no_image_again():
    edit(Path("tiny.yaml"), "a dark spot", "a dim spot")
    assert redone() == (AFTER_ANY_CHANGE | {"prompts", "score", "filter"}, all_cells("vlm+*"))


def test_an_edited_score_redoes_its_labelers_cells():
    edit(Path("scores.csv"), "secret170,0.", "secret170,0.9")
    assert redone() == (AFTER_ANY_CHANGE | {"score", "filter"}, all_cells("vendor+*"))


def test_an_edited_test_label_redoes_every_cell_but_decodes_and_embeds_nothing():
    data = dataset()
    flip_label(data.image[data.labelled_in("test")[0]])
    assert redone() == (AFTER_ANY_CHANGE | RELABELLING, all_cells())


def test_an_edited_gold_label_redoes_the_cells_that_drew_it():
    data = dataset()
    drawn = [set(draw_cell(data, 4, 0, seed, "stratified")[0]) for seed in (0, 1)]
    flip_label(data.image[min(drawn[0] - drawn[1])])
    rules, cells = redone()
    assert rules == AFTER_ANY_CHANGE | RELABELLING
    assert cells >= {cell for cell in all_cells() if "seed-0" in cell}


def test_an_edited_label_that_no_cell_reads_trains_nothing():
    data = dataset()
    flip_label(data.image[data.labelled_in("validation")[0]])
    assert redone() == (AFTER_ANY_CHANGE | {"labels", "score"}, set())


def test_new_gold_labels_move_no_image_and_embed_nothing():
    before = (RESULTS / "tables/splits.csv").read_text()
    with open("gold.csv", "a") as table:
        table.writelines(f"secret{number},benign\n" for number in range(160, 180))
    assert redone()[0] == AFTER_ANY_CHANGE | RELABELLING
    run("--until", "labels")
    labels = max((RESULTS / "work/labels").iterdir(), key=os.path.getmtime)
    after = Dataset.load(labels)
    assert after.labelled.all()
    assert all(
        f"{image},{split}," in before for image, split in zip(after.image, after.split, strict=True)
    )


def test_an_edited_weak_image_is_embedded_alone_and_spares_gold_only_cells():
    path = Path("photos/secret170.png")
    save_picture(path, picture(np.random.default_rng(1)))
    os.utime(path, (1e9, 1e9))
    assert redone() == (
        AFTER_ANY_CHANGE | RELABELLING | {"images", "pixels", "embed"},
        all_cells("v*"),
    )
    assert "Embedding 1 images; 179 are embedded already" in run("--until", "embed").stderr


def test_a_new_learning_rate_redoes_the_cells_even_without_snakemakes_records():
    edit(Path("tiny.yaml"), "max_epochs: 2", "max_epochs: 2, learning_rate: 1e-2")
    assert redone() == (AFTER_ANY_CHANGE, all_cells())
    shutil.rmtree(".snakemake")
    assert redone() == (AFTER_ANY_CHANGE, all_cells())


def test_a_setting_that_the_recipe_ignores_redoes_nothing():
    edit(Path("tiny.yaml"), "max_epochs: 2", "max_epochs: 2, patience: 9")
    assert redone() == (set(), set())


def test_an_edited_script_redoes_its_stage():
    edit(Path("scripts/filter.py"), "write_weak_labels(spec,", "write_weak_labels(dict(spec),")
    assert redone() == (AFTER_ANY_CHANGE | {"filter"}, all_cells("v*"))


def test_a_new_loss_function_redoes_the_cells_unless_results_are_kept():
    edit(Path("src/goldcross/training/loop.py"), "weights[index],", "2 * weights[index],")
    assert redone() == (AFTER_ANY_CHANGE, all_cells())
    run("keep_results=true")
    assert redone() == (set(), set())


def test_an_edit_to_the_code_during_a_run_stops_the_jobs_that_it_reaches():
    edit(
        Path("Snakefile"),
        "    start()",
        """    start()
    with open("src/goldcross/training/loop.py", "a") as code:
        code.write("edited = True")""",
    )
    shutil.rmtree(ONE_CELL.parent)
    assert "Error: goldcross's code has changed" in run(check=False).stderr
    assert not ONE_CELL.exists()


def test_a_new_figure_style_trains_nothing():
    edit(Path("src/goldcross/report/drawing.py"), '"ticks"', '"whitegrid"')
    shutil.rmtree(".snakemake")
    assert redone() == (AFTER_ANY_CHANGE, set())


def test_a_deleted_cell_is_trained_again():
    shutil.rmtree(ONE_CELL.parent)
    assert redone() == (REPORTING | {"collect"}, {str(ONE_CELL.parent.relative_to(CELLS))})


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

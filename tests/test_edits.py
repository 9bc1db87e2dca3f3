"""What each kind of edit to a finished study redoes."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import edit, picture, save_picture
from tiny_study import CELLS, ONE_CELL, RESULTS, redone, run

from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell

pytestmark = pytest.mark.usefixtures("finished")

STAGES = Path("src/goldcross/stages")
REPORTING = {"analyse", "tables", "figures", "report", "all"}
AFTER_ANY_CHANGE = REPORTING | {"check", "collect", "assess_labelers", "gallery"}
RELABELLING = {"labels", "look_alikes", "score", "weak_labels"}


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


def test_a_table_saved_another_way_trains_nothing():
    pd.read_csv("gold.csv")[::-1].to_csv("gold.csv", sep=";", index=False)
    assert redone() == (set(), set())


def test_a_new_seed_trains_only_new_cells_even_after_the_cache_is_lost():
    edit(Path("tiny.yaml"), "seeds: 2", "seeds: 3")
    new = {cell.replace("seed-1", "seed-2") for cell in all_cells() if "seed-1" in cell}
    assert redone() == (AFTER_ANY_CHANGE | {"weak_labels"}, new)
    shutil.rmtree("resources")
    assert redone()[1] == new


def test_a_new_gold_count_trains_only_new_cells():
    edit(Path("tiny.yaml"), "gold: [4, 12]", "gold: [4, 8, 12]")
    new = {cell.replace("gold-12", "gold-8") for cell in all_cells() if "gold-12" in cell}
    assert redone() == (AFTER_ANY_CHANGE | {"weak_labels"}, new)


def test_new_prompts_embed_no_image_again():
    edit(Path("tiny.yaml"), "a dark spot", "a dim spot")
    assert redone() == (AFTER_ANY_CHANGE | {"prompts", "score", "weak_labels"}, all_cells("vlm+*"))


def test_an_edited_score_redoes_its_labelers_cells():
    edit(Path("scores.csv"), "secret170,0.", "secret170,0.9")
    assert redone() == (AFTER_ANY_CHANGE | {"score", "weak_labels"}, all_cells("vendor+*"))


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
    assert redone() == (AFTER_ANY_CHANGE | {"labels", "look_alikes", "score"}, set())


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


def test_an_edit_to_a_stages_run_function_redoes_that_stage():
    edit(STAGES / "weak_labels.py", "np.empty(0, int)", "np.zeros(0, int)")
    assert redone() == (AFTER_ANY_CHANGE | {"weak_labels"}, all_cells("v*"))


def test_an_edit_to_a_stages_planning_redoes_nothing():
    edit(STAGES / "train.py", "size=counts.test * ", "size=2 * counts.test * ")
    edit(STAGES / "weak_labels.py", "    features = None\n", "    features = _unused = None\n")
    edit(STAGES / "labels.py", "_BYTES_PER_IMAGE = 400", "_BYTES_PER_IMAGE = 500")
    assert redone() == (set(), set())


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
    edit(Path("src/goldcross/report/templates/figures.mplstyle"), "dpi: 200", "dpi: 300")
    shutil.rmtree(".snakemake")
    assert redone() == (AFTER_ANY_CHANGE, set())


def test_an_edited_figure_trains_nothing():
    with open("src/goldcross/report/figures/curves.py", "a") as figure:
        figure.write("EDITED = True\n")
    assert redone() == (AFTER_ANY_CHANGE, set())


def test_a_deleted_cell_is_trained_again():
    shutil.rmtree(ONE_CELL.parent)
    assert redone() == (REPORTING | {"collect"}, {str(ONE_CELL.parent.relative_to(CELLS))})

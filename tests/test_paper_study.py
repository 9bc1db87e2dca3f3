"""The built-in studies, their variants, and a very small `paper` from files to report."""

import json
import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from helpers import SHARED, edit, launch, needs_samples, plan_study

from goldcross.base.errors import StudyError
from goldcross.base.files import read_json
from goldcross.jobs.graph import Output
from goldcross.report import PAPER_TABLES
from goldcross.runs import outlook as outlooks
from goldcross.runs.plan import Plan

pytestmark = pytest.mark.usefixtures("project")


def plan(study="paper", **config):
    return plan_study(study, **config)


def plan_file(text):
    Path("mine.yaml").write_text(text)
    return plan(study="mine.yaml")


def specs(planned, rule):
    return [json.loads(job.spec) for job in planned.jobs[rule].values()]


def cells(planned):
    jobs = planned.jobs["train"].values()
    return pd.DataFrame([read_cell(job) for job in jobs]).fillna("")


def read_cell(job):
    return json.loads(job.spec)["cell"] | {"experiments": job.experiments}


def test_the_papers_grids():
    planned = plan()
    found = cells(planned)
    assert Counter(name for names in found.experiments for name in names) == {
        "pcam": 3 * (7 * 5 + 1),
        "noise_pcam": 3 * 5 * (1 + 4),
        "noise_chest": 3 * 5 * (1 + 7),
        "students": 3 * 6 * 7 * 4,
        "filter": 3 * 3 * 7 * (1 + 2 * 3),
        "isic": 3 * 8 * 4,
        "chest": 3 * 8 * 4,
        "second_labeler": 3 * 8 * (1 + 2 * 3),
    }
    assert len(found) == 1131
    assert set(found.recipe) == {"paper"}
    assert set(found[found.dataset != "pcam"].projection) == {"tile", ""}
    assert specs(planned, "compare")[0]["departures"] == []
    assert all(spec["revision"] for spec in specs(planned, "fetch_labeler"))


def test_a_dry_run_lists_each_cell_once_and_says_what_it_needs():
    done = launch("goldcross", "run", "paper", "-n", "--verbose")
    listed = re.findall(r"^    output: (\S+)/metrics.json", done.stdout, re.MULTILINE)
    assert len(listed) == len(set(listed)) == 1131
    assert "1,131 cells, 1,131 to train now" in done.stderr
    assert re.search(
        r"To download: up to 65\.\d GB\.\nDisk needed: about 1\d\d\.\d GB", done.stderr
    )
    assert not Path("resources").exists()


def test_downloads_that_cannot_fit_do_not_start(monkeypatch):
    planned = plan()
    due = [Output("download", key) for key in planned.jobs["download"]]
    monkeypatch.setattr(outlooks, "free_bytes", lambda _: 60 * 10**9)
    outlooks.require_room_to_start(planned, due[:9], Path("resources"))
    with pytest.raises(StudyError, match="downloads alone do not fit"):
        outlooks.require_room_to_start(planned, due, Path("resources"))


def test_extended_puts_both_recipes_and_both_projections_side_by_side():
    found = cells(plan(study="extended")).query("n_weak != 0")
    assert len(found.groupby(["dataset", "recipe", "projection"])) == 2 + 4 + 4


def test_paper_mini_has_every_experiment_on_medmnist():
    planned = plan(study="paper-mini")
    assert len({name for names in cells(planned).experiments for name in names}) == 8
    assert all(key.endswith("mnist_64") for key in planned.jobs["download"])
    assert specs(planned, "compare")[0]["departures"][0].startswith("other data (chestmnist, ")


@pytest.mark.parametrize(
    ("model", "name"), [("siglip", "siglip"), ("vinid/plip", "plip"), ("clip", "clip")]
)
def test_one_setting_swaps_the_labeler_into_results_of_its_own(model, name):
    planned = plan(labeler=model)
    assert planned.results == Path(f"results/paper+{name}")
    assert set(cells(planned).labeler) == {name, ""}
    assert len(planned.jobs["train"]) == 1131 - 72
    assert specs(planned, "compare")[0]["departures"] == [f"another labeler ({name})"]
    asked = [{str(s["prompts"]) for s in specs(each, "prompts")} for each in (planned, plan())]
    assert asked[0] == asked[1]
    planned.save()
    assert Plan.load(planned.results).jobs == planned.jobs


def test_another_model_of_the_same_name_replaces_no_results():
    plan(labeler="one/plip").save()
    with pytest.raises(StudyError, match="holds the results of labeler=one/plip"):
        plan(labeler="other/plip")


def test_one_setting_shrinks_the_grid():
    planned = plan(shrink=1000)
    found = cells(planned).query("dataset == 'pcam'")
    assert planned.results == Path("results/paper+shrink-1000")
    assert set(found.n_gold) == {10, 20, 50, 100, 500, "all"}
    assert set(found.n_weak) == {0, 10, 50, 500, "all"}
    assert specs(planned, "labels")[0]["settings"]["sample"] == {
        "train": 1000,
        "validation": 250,
        "test": 1000,
    }
    assert "a sample of the data (chest, isic, pcam)" in specs(planned, "compare")[0]["departures"]


@pytest.mark.parametrize(
    ("change", "departure"),
    [
        ("training: {max_epochs: 3}", "other training (max_epochs)"),
        ("datasets: {isic: {size: 96}}", "other settings of the data (size)"),
        ("experiments: {isic: {projection: map}}", "another grid (projection)"),
        (
            "datasets: {chest: {labelers: {biomedclip: {threshold: prevalence}}}}",
            "other settings of the labeler (threshold)",
        ),
        (
            "datasets: {isic: {labelers: {biomedclip: {}, pubmedclip: {templates: 'x {}'}}}}",
            "other settings of the labeler (templates)",
        ),
        ("datasets: {pcam: {sample: {test: 100}}}", "a sample of the data (pcam)"),
        ("experiments: {students: ~}", "experiments left out (students)"),
        ("experiments: {more: {dataset: pcam, gold: 7}}", None),
    ],
)
def test_every_change_to_the_papers_study_is_named(change, departure):
    found = specs(plan_file(f"extends: paper\n{change}"), "compare")[0]["departures"]
    assert found == ([departure] if departure else [])


def test_a_builtin_asks_any_model_its_question():
    def labelers(data, grid=""):
        text = (
            f"datasets: {{d: {{builtin: isic2019{data}}}}}\nexperiments: {{e: {{gold: 9{grid}}}}}"
        )
        return specs(plan_file(text), "assess_labelers")[0]["labelers"]

    assert [each["name"] for each in labelers("")] == ["biomedclip"]
    assert [each["name"] for each in labelers("", ", labeler: siglip")] == ["siglip"]
    covers = "{benign: [NV, BKL, DF, VASC], malignant: [MEL, BCC, SCC, AK]}"
    own = "{model: ./clip, prompts: {benign: a mole, malignant: a cancer}}"
    both = labelers(f", labelers: {{biomedclip: {{covers: {covers}}}, own: {own}}}")
    assert ["AK" in dict(each["rule"]["covers"])["malignant"] for each in both] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: papers", r"line 1 \(extends\): .*Did you mean 'paper'"),
        ("extends: paper\nshrink: 3", r"line 2 \(shrink\): must be greater"),
        ("extends: paper\nlabeler: siglp", r"line 2 .* Did you mean 'siglip'"),
        ("extends: paper\nsource: photos", r"line 2 \(source\): .*photos holds none"),
        ("extends: paper\ndatasets: {isic: ~}", r"from paper.yaml, line \d+ .* no dataset 'isic'"),
        ("extends: paper\ndatasets: {pcam: {source: photos}}", "holds no images of pcam"),
        ("extends: paper\nexperiments: {pcam: {weak: 300000}}", "pool has at most 262144 images"),
        ("extends: paper\nexperiments: {pcam: {recipe: [paper, fair]}}", "'pcam' has one recipe"),
        ("extends: paper\nexperiments: {pcam: {weak: 9, control: projected}}", "has no cell"),
        ("extends: paper\nshrink: 50\nexperiments: {isic: {gold: 500}}", "leaves it no gold"),
        ("extends: quickstart\ncompare: paper", "no experiment has a name of the paper's"),
    ],
)
def test_mistakes_in_a_variant(text, message):
    with pytest.raises(StudyError, match=f"^mine.yaml: .*{message}"):
        plan_file(text)


def test_controls_need_true_labels_and_are_redone_when_one_changes():
    study = Path("tiny.yaml")
    edit(study, "labeler: vendor", "control: [none, oracle, random]")
    with pytest.raises(StudyError, match="needs the true label of every pool image, and 20"):
        plan(study=study)
    with open("gold.csv", "a") as table:
        table.writelines(f"secret{number},benign\n" for number in range(160, 180))
    before = plan(study=study)
    before.save()
    assert Counter(cells(before).query("control == 'oracle'").labeler) == {"": 4}
    in_pool = read_json("results/tiny/state/split-spots.json")["split"]
    image = next(n for n in range(160, 180) if in_pool[f"/secret{n}.png"] == "train")
    edit(Path("gold.csv"), f"secret{image},benign", f"secret{image},malignant")
    after = plan(study=study).jobs["train"]
    same = [key for key, job in before.jobs["train"].items() if job.spec == after[key].spec]
    assert same
    assert not any("oracle" in key or "random" in key for key in same)


SMALL_PAPER = """\
extends: paper
datasets: {pcam: {size: 32}, isic: {size: 32}, chest: {size: 32}}
experiments:
  pcam: &least {student: densenet121.untrained, gold: 10, weak: 50000, seeds: 1}
  noise_pcam: {<<: *least, control: [random, none]}
  filter: *least
  students: {<<: *least, student: [densenet121.untrained, test_resnet.untrained]}
  isic: &other {<<: *least, student: test_resnet.untrained, gold: [10, 20], seeds: 2}
  second_labeler: *other
  chest: {<<: *other, seeds: 1}
  noise_chest: {<<: *other, gold: 10, seeds: 1, control: [oracle, none, entrywise]}
training: {max_epochs: 1}
"""


@pytest.mark.slow
@needs_samples
def test_a_small_paper_renders_every_table_and_figure():
    Path("little.yaml").write_text(SMALL_PAPER)
    variant = ["labeler=clip", "shrink=80", f"source={SHARED}"]
    done = launch("goldcross", "run", "little.yaml", "--config", *variant)
    results = Path("results/little+clip+shrink-80+source")
    heading = "This is not a reproduction of the paper. "
    heading += "This run has a sample of the data (chest, isic, pcam); "
    assert heading in done.stdout
    assert "subset: 828 of the official 25,331" in (results / "answer.txt").read_text()
    report = (results / "report.html").read_text()
    assert heading in report
    for name in PAPER_TABLES:
        assert pd.read_csv(results / f"tables/{name}.csv").departures.notna().all()
        assert all(
            heading in (results / f"tables/{name}.{end}").read_text() for end in ("md", "tex")
        )

    trained = pd.read_csv(results / "tables/cells.csv")
    pcam = trained[trained.experiments.str.split("|").map(lambda names: "pcam" in names)]
    table = pd.read_csv(results / "tables/table-1.csv").dropna(subset="auc")
    assert table.auc.tolist() == pytest.approx(pcam.sort_values("n_weak").auc.tolist())
    assert table.published_auc.isna().tolist() == [False, True]
    kinds = Counter(path.stem.partition("+")[0] for path in results.glob("figures/*.pdf"))
    assert kinds.items() >= {"figure-1": 1, "figure-2": 1, "noise": 2, "classes": 2}.items()
    assert not re.search(r">\s*(nan|None|inf)\s*<", report)
    log = next(results.glob("cells/isic/*/*/clip*/*/train.log")).read_text()
    assert all(setting in log for setting in variant)

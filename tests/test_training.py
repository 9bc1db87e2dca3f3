"""These run on the best device at hand, and need no Snakemake."""

from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from helpers import STUDENT, learnable, train_cell
from safetensors.torch import save_file
from torch.utils.flop_counter import FlopCounterMode

from goldcross.base.catalog import SMALLEST_SIDE, STUDENTS
from goldcross.base.errors import StudyError
from goldcross.base.hardware import Hardware, claim_hardware
from goldcross.core.training_sets import training_sets
from goldcross.data.draw import draw_cell
from goldcross.training.batches import Images, shuffled_batches
from goldcross.training.checkpoints import Checkpoints
from goldcross.training.coverage import PartlySeen, trace_whole_image
from goldcross.training.loop import learning_rate, predict, train
from goldcross.training.recipes import choose_recipe
from goldcross.training.settings import Recipe
from goldcross.training.students import Student, check_student

CPU = torch.device("cpu")
DATASET, PIXELS = learnable()
needs_gpu = pytest.mark.skipif(not torch.accelerator.is_available(), reason="needs a GPU")


def all_gold(count):
    return training_sets(DATASET.targets, np.arange(count), np.arange(0), None)[0]


@pytest.fixture
def on_cpu(monkeypatch):
    """Only a CPU repeats itself bit for bit."""
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)


def scrambled(images):
    targets = DATASET.targets.copy()
    targets[images] = np.random.default_rng(0).permutation(targets[images])
    return replace(DATASET, targets=targets)


def batches(augment, pixels=PIXELS[:8], device=CPU, size=4):
    return shuffled_batches(
        Images(pixels, np.arange(len(pixels)), device), size, augment, 0, device
    )


def test_a_student_learns_from_gold_and_follows_weak_labels(tmp_path):
    longer = {"min_steps": 60}
    assert train_cell(tmp_path, DATASET, PIXELS, overrides=longer)[0]["auc"] > 0.9
    wrong = {"weak": ~DATASET.targets, "n_gold": 2, "n_weak": "all"}
    metrics, _ = train_cell(tmp_path, DATASET, PIXELS, overrides=longer, **wrong)
    assert metrics["auc"] < 0.1
    assert [metrics[key] for key in ("n_weak", "n_weak_used", "steps")] == [180, 178, 60]


@pytest.mark.parametrize("recipe", ["fair", "paper"])
def test_test_labels_and_weak_images_true_labels_change_no_weight(tmp_path, on_cpu, recipe):
    gold, weak = draw_cell(DATASET, 20, 100, 0, "random")

    def weights(dataset):
        cell = {"weak": DATASET.targets, "n_weak": 100, "recipe": recipe}
        return train_cell(tmp_path, dataset, PIXELS, **cell)[0]["trained_weights"]

    honest = weights(DATASET)
    assert weights(scrambled(DATASET.labelled_in("test"))) == honest
    assert weights(scrambled(weak)) == honest
    assert weights(scrambled(gold)) != honest
    if recipe == "fair":
        assert weights(scrambled(DATASET.labelled_in("validation"))) == honest


def test_a_test_picture_saved_twice_is_not_trained_on(tmp_path):
    pixels = PIXELS.copy()
    pixels[DATASET.pool[0]] = pixels[DATASET.labelled_in("test")[0]]
    for given, used in ((False, 179), (True, 180)):
        metrics, _ = train_cell(tmp_path, replace(DATASET, split_given=given), pixels, n_gold="all")
        assert (metrics["n_test_copies"], metrics["n_gold_used"]) == (1, used)


def test_one_gold_label_trains(tmp_path):
    assert 0 <= train_cell(tmp_path, DATASET, PIXELS, n_gold=1)[0]["auc"] <= 1


def test_divergence_is_an_error(tmp_path):
    with pytest.raises(StudyError, match="diverged"):
        train_cell(tmp_path, DATASET, PIXELS, overrides={"learning_rate": 1e30})


def test_the_paper_recipe_stops_early_and_keeps_the_best_epoch():
    student, aucs, seen = Student(STUDENT, 16, 2, None), iter([0.5, 0.9, 0.9, 0.8, 0.7, 1.0]), []
    images, hardware = Images(PIXELS, np.arange(100), CPU), Hardware(CPU, bf16=False)

    def validate():
        seen.append(predict(student, images, hardware))
        return next(aucs)

    recipe = choose_recipe("paper", STUDENT, ["shift", "hflip"], {"min_steps": 999})
    assert (recipe.learning_rate, recipe.augment) == (1e-4, ["hflip"])
    assert (
        train(student, images, all_gold(100), recipe, hardware, seed=0, validate=validate) == 5 * 2
    )
    assert np.array_equal(predict(student, images, hardware), seen[1])


def test_the_learning_rate_warms_up_and_decays():
    rates = [learning_rate(Recipe(1, [], decay=True), step, 100) for step in range(1, 101)]
    assert (rates[0], rates[9], rates[-1]) == pytest.approx((0.1, 1, 1 / 91))


def test_every_image_comes_once_an_epoch():
    stream = batches([], PIXELS[:7], size=3)
    order = torch.cat([next(stream)[0] for _ in range(700)]).view(-1, 7)
    assert (order.sort().values == torch.arange(7)).all()


@pytest.mark.parametrize(
    ("augment", "moves"),
    [
        ([], lambda x: [x]),
        (["hflip"], lambda x: [x, x[:, ::-1]]),
        (["vflip"], lambda x: [x, x[::-1]]),
        (["turn"], lambda x: [np.rot90(x, k) for k in range(4)]),
        (["turn", "hflip"], lambda x: [np.rot90(y, k) for k in range(4) for y in (x, x[::-1])]),
        (
            ["shift"],
            lambda x: [
                np.pad(x, ((2, 2), (2, 2), (0, 0)), "symmetric")[top : top + 16, left : left + 16]
                for top, left in np.ndindex(5, 5)
            ],
        ),
    ],
)
def test_augmentation_makes_just_the_allowed_moves(augment, moves):
    _, images = next(batches(augment, PIXELS[:1], size=400))
    assert {image.numpy().tobytes() for image in images} == {x.tobytes() for x in moves(PIXELS[0])}


@pytest.mark.parametrize(
    ("name", "size"), [("resnet18", 32), ("densenet121", 32), ("test_vit", 32)]
)
def test_a_student_computes_what_timms_model_does(tmp_path, name, size):
    plain = timm.create_model(name).eval()
    save_file(plain.state_dict(), tmp_path / "model.safetensors")
    student = Student(name, size, 1000, tmp_path).eval()
    if name == "test_vit":
        plain.set_input_size((size, size))
    images = torch.randint(256, (3, size, size, 3), dtype=torch.uint8)
    mean, std = (torch.tensor(plain.pretrained_cfg[key]) for key in ("mean", "std"))
    expected = plain(((images / 255 - mean) / std).permute(0, 3, 1, 2))
    torch.testing.assert_close(student(images), expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "size", "side"),
    [
        ("test_vit", 28, 32),  # Its patches leave an edge over.
        ("test_convnext", 40, 64),  # So do its patch mergings.
        ("test_convnext", 16, 32),  # Its last stage would have no input.
        ("test_vit", 48, 48),
        ("test_resnet", 16, 16),
        ("test_resnet", 27, 27),
        ("densenet121", 48, 48),  # Its pooling drops a row, which earlier layers have read.
    ],
)
def test_a_student_gets_a_border_just_where_it_would_miss_an_edge(name, size, side):
    torch.manual_seed(0)
    student = Student(f"{name}.untrained", size, 2, None).eval()
    images = torch.randint(256, (1, size, size, 3)).float().requires_grad_()
    student(images)[0, 0].backward()
    seen = images.grad[0].abs().sum(dim=2)
    assert student.side == side
    assert side == size or seen.min() > 1e-4 * seen.max()


def test_an_edge_that_no_window_reaches_is_found_in_any_kind_of_layer():
    network = torch.nn.Sequential(torch.nn.MaxPool2d(3, stride=2), torch.nn.Flatten())
    assert trace_whole_image(network, 9) == {}
    with pytest.raises(PartlySeen):
        trace_whole_image(network, 10)


@pytest.fixture
def mixer(tmp_path, monkeypatch):
    """Makes a mixer tiny, and returns a folder of its weights, which suit 224 pixels alone."""
    build = timm.models.mlp_mixer._create_mixer
    tiny = {"num_blocks": 1, "embed_dim": 16}
    monkeypatch.setattr(
        timm.models.mlp_mixer, "_create_mixer", lambda name, **given: build(name, **given | tiny)
    )
    save_file(timm.create_model("mixer_b16_224").state_dict(), tmp_path / "model.safetensors")
    return tmp_path


def test_weights_for_one_size_name_that_size_and_are_not_called_damaged(mixer):
    with pytest.raises(StudyError, match=r"cannot take images of 96 pixels.*`size` to 224"):
        Student("mixer_b16_224", 96, 2, mixer)
    assert Student("mixer_b16_224", 224, 2, mixer).side == 224
    (mixer / "model.safetensors").write_text("half")
    with pytest.raises(StudyError, match="is damaged"):
        Student("mixer_b16_224", 96, 2, mixer)


def test_a_border_never_dwarfs_the_image(monkeypatch):
    def from_128(network, side):
        assert side >= 128, "too small"
        return trace_whole_image(network, side)

    monkeypatch.setattr("goldcross.training.students.trace_whole_image", from_128)
    assert Student(STUDENT, 100, 2, None).side == 128
    with pytest.raises(StudyError, match=r"of 32 pixels \(too small.*`size` to 128"):
        check_student(STUDENT, 32)


def test_loaded_weights_replace_those_that_evaluation_has_cached():
    trained, loaded = (Student("levit_128s.untrained", 32, 2, None) for _ in range(2))
    for name, parameter in trained.named_parameters():
        if "attention_biases" in name or "bn.weight" in name:
            parameter.data.normal_()
    loaded.eval().load_state_dict(trained.state_dict())
    images = torch.randint(256, (2, 32, 32, 3), dtype=torch.uint8)
    assert torch.equal(loaded(images), trained.train().eval()(images))


@pytest.mark.parametrize("name", [STUDENT, "deit_tiny_distilled_patch16_224.untrained"])
def test_bf16_keeps_the_logits_in_float32(name):
    student, images = Student(name, 16, 2, None), Images(PIXELS, np.arange(8), CPU)
    exact, fast = (predict(student, images, Hardware(CPU, bf16)) for bf16 in (False, True))
    assert fast == pytest.approx(exact, abs=0.05)
    assert not np.array_equal(fast, torch.tensor(fast).bfloat16().float())


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("resnt18", 32, "Did you mean 'resnet18'"),
        ("resnet18.a1_in1", 32, "Did you mean 'resnet18.a1_in1k'"),
        ("densenet264d", 32, "densenet264d.untrained"),
    ],
)
def test_unfit_students_are_refused(name, size, message):
    with pytest.raises(StudyError, match=message):
        check_student(name, size)


@needs_gpu
@pytest.mark.parametrize("resident", [True, False])
def test_a_gpu_sees_the_batches_that_a_cpu_does(monkeypatch, resident):
    monkeypatch.setattr(Images, "_fits_on_gpu", lambda _: resident)
    everything = ["hflip", "vflip", "turn", "shift"]
    streams = [batches(everything, device=device) for device in (CPU, claim_hardware(1).device)]
    for _ in range(300):
        (_, expected), (_, images) = map(next, streams)
        assert torch.equal(images.cpu(), expected)


@needs_gpu
def test_a_gpu_trains_and_predicts_as_a_cpu_does():
    def trained(hardware):
        torch.manual_seed(0)
        student = Student("resnet18.untrained", 16, 2, None).to(hardware.device)
        images = Images(PIXELS, np.arange(300), hardware.device)
        recipe = Recipe(1e-3, ["shift"], decay=True, min_steps=60, max_epochs=0)
        train(student, images, all_gold(300), recipe, hardware, seed=0)
        return student, predict(student, images, hardware)

    gpu = claim_hardware(2)
    (student, expected), (_, logits) = trained(Hardware(CPU, bf16=False)), trained(gpu)
    assert np.mean((logits > 0) == (expected > 0)) > 0.98
    moved = predict(student.to(gpu.device), Images(PIXELS, np.arange(300), gpu.device), gpu)
    assert np.linalg.norm(moved - expected) < 0.02 * np.linalg.norm(expected)


@pytest.mark.parametrize("recipe", ["fair", "paper"])
def test_an_interrupted_cell_resumes_bit_for_bit(tmp_path, monkeypatch, on_cpu, recipe):
    monkeypatch.setattr("goldcross.training.batches._STEPS_PER_TRANSFER", 4)
    cell = {"recipe": recipe, "n_gold": 150, "overrides": {"max_epochs": 7, "patience": 9}}
    whole, expected = train_cell(tmp_path, *learnable(), **cell)
    save, saved = Checkpoints.save, []

    def save_and_be_preempted(self, student, optimizer, state):
        save(self, student, optimizer, state)
        saved.append(state.step)
        if state.step in (2, 9, 19):
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoints, "save", save_and_be_preempted)
    cell["checkpoint_minutes"] = 0
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            train_cell(tmp_path, *learnable(), **cell)
    resumed, logits = train_cell(tmp_path, *learnable(), **cell)
    assert saved == list(range(1, whole["steps"] + 1))
    assert resumed["trained_weights"] == whole["trained_weights"]
    assert np.array_equal(logits, expected)


def test_a_cell_that_was_given_a_gpu_uses_it_or_fails(tmp_path):
    given = {"gpu_mb": 3000}
    if torch.cuda.is_available():
        assert train_cell(tmp_path, *learnable(), **given)[0]["peak_gpu_memory_mb"] is not None
    else:
        with pytest.raises(StudyError, match=r"(?s)asks for a GPU.*gpu=0"):
            train_cell(tmp_path, *learnable(), **given)


def test_the_plain_densenet_264():
    network = Student("densenet264.untrained", 224, 1000, None).network
    assert sum(parameter.numel() for parameter in network.parameters()) == 33_337_704


@pytest.mark.parametrize("name", STUDENTS)
def test_the_catalogs_students_take_small_images_and_have_their_stated_cost(name):
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        network = timm.create_model(name.removesuffix(".untrained")).eval()
        network(torch.zeros(1, 3, 224, 224))
        flops = counter.get_total_flops()
        network(torch.zeros(1, 3, SMALLEST_SIDE, SMALLEST_SIDE))
    assert flops / 2e9 == pytest.approx(STUDENTS[name].gmacs, rel=0.05)

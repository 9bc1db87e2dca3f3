"""The labelers, encoders and students that goldcross knows by name, pinned to commits on the Hub.

Any other model works too. An entry here gives it a short name, a fixed revision, and a size for
the estimates of disk, memory and time.
"""

from dataclasses import dataclass

UNKNOWN_LICENCE = "ask its makers"


@dataclass(frozen=True)
class Model:
    repo: str  # Its id on the Hugging Face Hub.
    revision: str | None = None  # None takes the newest.
    megabytes: int = 0
    licence: str = UNKNOWN_LICENCE
    sha256: str | None = None  # Given for weights that come only in torch's own format.
    gmacs: float = 0  # Billions of multiply-adds for one image of 224 pixels.
    stretches: bool = False  # Whether, as a labeler, it prepares images just as an encoder does.
    # How it is used as an encoder. See `encoders.settings`.
    side: int | None = None
    earlier_blocks: tuple[int, ...] = ()


LABELERS = {
    "biomedclip": Model(
        "microsoft/BiomedCLIP-PubMedBERT_256-vit_base_patch16_224",
        "9f341de24bfb00180f1b847274256e9b65a3a32e",
        785,
        "MIT, and its card limits it to research",
        sha256="52cc993c5c5ff962bd0c60931874bc001e7e9b41666a385530f4a036294576be",
    ),
    "pubmedclip": Model(
        "flaviagiammarino/pubmed-clip-vit-base-patch32",
        "26c0c67f6da303ad2a38909130bd35744ea93517",
        609,
        "MIT",
        sha256="4daa7650d2b47e55c37b5ca7dcabe826fd82407c26028a574bcc422f35a94aa4",
    ),
    "siglip": Model(
        "timm/ViT-B-16-SigLIP",
        "41f575766f40e752fdd1383e9565b7f02388c1c4",
        816,
        "Apache-2.0",
        stretches=True,
    ),
    "siglip2": Model(
        "timm/ViT-B-16-SigLIP2",
        "eee10eff6dd8cabae2d7f379d4e8cfcd352030aa",
        1536,
        "Apache-2.0",
        stretches=True,
    ),
}

ENCODERS = LABELERS | {
    "dinov2-small": Model(
        "timm/vit_small_patch14_dinov2.lvd142m",
        "4610ca143709d58a633b6397a74412c2c3842454",
        89,
        "Apache-2.0",
        gmacs=6.1,
        side=224,
        earlier_blocks=(2, 5, 8),
    ),
}
DEFAULT_ENCODERS = ("siglip", "dinov2-small")

# Each student takes any image from this side up, so planning need not import timm to try it.
SMALLEST_SIDE = 32
_STUDENTS = [
    Model("timm/convnext_base.fb_in1k", None, 355, gmacs=15.4),
    Model("timm/densenet121.tv_in1k", "f0d0f2698a02cb133b09d48396db6e1e46fe9f3b", 33, gmacs=2.9),
    Model("timm/densenet169.tv_in1k", None, 58, gmacs=3.4),
    Model("timm/densenet201.tv_in1k", "8d2e0f14ef7363343a1a15d6535db01e161ab3a9", 82, gmacs=4.3),
    Model("timm/densenet264.untrained", None, 134, gmacs=5.8),
    Model("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", 47, gmacs=1.8),
    Model("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef", 103, gmacs=4.1),
    Model("timm/resnet50.tv_in1k", "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa", 103, gmacs=4.1),
]
STUDENTS = {model.repo.removeprefix("timm/"): model for model in _STUDENTS}

_WITHOUT_A_SHORT_NAME = [
    Model(
        "google/siglip-base-patch16-224",
        "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        816,
        "Apache-2.0",
        stretches=True,
    ),
    # BiomedCLIP's text tower. Only its configuration is fetched.
    Model(
        "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract",
        "d673b8835373c6fa116d6d8006b33d48734e305d",
    ),
]
_BY_REPO = {m.repo: m for m in (*ENCODERS.values(), *_STUDENTS, *_WITHOUT_A_SHORT_NAME)}


def pinned(repo: str) -> Model:
    """The catalog's entry for a Hub id, or an entry with nothing known."""
    return _BY_REPO.get(repo, Model(repo))


def pinned_student(name: str) -> Model:
    return pinned(f"timm/{name}")


def encoder_repo(name: str) -> str:
    """The Hub id that an encoder's name stands for. A timm name outside the catalog is kept."""
    name = name.removeprefix("hf-hub:")
    if name.lower() in ENCODERS:
        return ENCODERS[name.lower()].repo
    return f"timm/{name}" if f"timm/{name}" in _BY_REPO else name


def labeler_repo(name: str) -> str:
    """The Hub id that a labeler's `model` stands for."""
    name = name.removeprefix("hf-hub:")
    return LABELERS[name.lower()].repo if name.lower() in LABELERS else name

"""Models known by name, and the Hub commits that they are pinned to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    revision: str | None
    megabytes: int = 0
    sha256: str | None = None  # Of weights that come in torch's own format only.
    gmacs: float = 0  # Billions of multiply-adds for one image of 224 pixels.


LABELERS = {
    "biomedclip": "microsoft/BiomedCLIP-PubMedBERT_256-vit_base_patch16_224",
    "pubmedclip": "flaviagiammarino/pubmed-clip-vit-base-patch32",
    "siglip": "timm/ViT-B-16-SigLIP",
    "siglip2": "timm/ViT-B-16-SigLIP2",
}

LICENCES = {
    LABELERS["biomedclip"]: "MIT, and its card limits it to research",
    LABELERS["pubmedclip"]: "MIT",
    LABELERS["siglip"]: "Apache-2.0",
    LABELERS["siglip2"]: "Apache-2.0",
    "google/siglip-base-patch16-224": "Apache-2.0",
}

# All of these take any image from this side up, so planning need not import timm to try them.
SMALLEST_SIDE = 32
STUDENTS = {
    "convnext_base.fb_in1k": Model(None, 355, gmacs=15.4),
    "densenet121.tv_in1k": Model("f0d0f2698a02cb133b09d48396db6e1e46fe9f3b", 33, gmacs=2.9),
    "densenet169.tv_in1k": Model(None, 58, gmacs=3.4),
    "densenet201.tv_in1k": Model("8d2e0f14ef7363343a1a15d6535db01e161ab3a9", 82, gmacs=4.3),
    "densenet264.untrained": Model(None, 134, gmacs=5.8),
    "resnet18.a1_in1k": Model("491b427b45c94c7fb0e78b5474cc919aff584bbf", 47, gmacs=1.8),
    "resnet50.a1_in1k": Model("767268603ca0cb0bfe326fa87277f19c419566ef", 103, gmacs=4.1),
    "resnet50.tv_in1k": Model("78f3ecfdb38e06d9b8397f662e7ab8fee96026fa", 103, gmacs=4.1),
}

_REPOSITORIES = {
    LABELERS["biomedclip"]: Model(
        "9f341de24bfb00180f1b847274256e9b65a3a32e",
        785,
        "52cc993c5c5ff962bd0c60931874bc001e7e9b41666a385530f4a036294576be",
    ),
    LABELERS["pubmedclip"]: Model(
        "26c0c67f6da303ad2a38909130bd35744ea93517",
        609,
        "4daa7650d2b47e55c37b5ca7dcabe826fd82407c26028a574bcc422f35a94aa4",
    ),
    LABELERS["siglip"]: Model("41f575766f40e752fdd1383e9565b7f02388c1c4", 816),
    LABELERS["siglip2"]: Model("eee10eff6dd8cabae2d7f379d4e8cfcd352030aa", 1536),
    "google/siglip-base-patch16-224": Model("7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", 816),
    # BiomedCLIP's text tower, of which it needs the configuration alone.
    "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract": Model(
        "d673b8835373c6fa116d6d8006b33d48734e305d"
    ),
} | {f"timm/{name}": model for name, model in STUDENTS.items()}


def pinned(repo: str) -> Model:
    return _REPOSITORIES.get(repo, Model(None))

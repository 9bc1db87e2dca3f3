"""The numbers that Xu, James and Ryu (arXiv:2605.24771) report. None of them is measured here.

The paper's tables come from different runs and disagree in places, so each is kept as printed.
"""

import pandas as pd

DATASETS = {"pcam": "PCam", "isic": "ISIC", "chest": "ChestX-ray14"}  # By experiment name.

TABLE_1 = pd.DataFrame(
    [
        [0.579, 0.830, 0.835, 0.846],
        [0.662, 0.829, 0.842, 0.851],
        [0.832, 0.834, 0.830, 0.846],
        [0.868, 0.855, 0.842, 0.851],
        [0.922, 0.885, 0.866, 0.844],
        [0.936, 0.908, 0.876, 0.857],
        [0.970, 0.954, 0.937, 0.874],
    ],
    index=pd.Index([10, 20, 50, 100, 500, 1000, 5000], name="n_gold"),
    columns=pd.Index([0, 1000, 5000, 50000], name="n_weak"),
)
# The paper's grid goes on to all the images, but it reports no result above this weak count.
MOST_WEAK = 50000
# These are as printed. At 100 gold labels, the AUCs in Table 1 itself give -0.013.
TABLE_1_BEST_GAIN = pd.Series([0.267, 0.189, 0.014, -0.017, -0.037, -0.028, -0.016], TABLE_1.index)

TABLE_2 = pd.DataFrame(
    {
        "structured": [0.844, 0.848, 0.841, 0.847, 0.854],
        "random": [0.946, 0.938, 0.940, 0.958, 0.958],
        "gap": [-0.102, -0.090, -0.100, -0.111, -0.104],
        "regime": ["helps", "helps", "crossover", "hurts", "hurts"],
    },
    index=pd.Index([10, 20, 50, 100, 1000], name="n_gold"),
)

# The crossovers and exponents are from the text of section 4.
TABLE_3 = pd.DataFrame(
    [
        ["densenet121", 8, True, 0.857, "100", "0.5 to 0.75"],
        ["densenet169", 14, True, 0.841, "100", "0.5 to 0.75"],
        ["densenet201", 20, True, 0.845, "100", "0.5 to 0.75"],
        ["resnet50", 25, True, 0.843, "later", "0.27"],
        ["densenet264", 33, False, 0.849, "", ""],
        ["convnext_base", 89, True, 0.865, "100", "0.5 to 0.75"],
    ],
    columns=["network", "million_parameters", "pretrained", "ceiling", "crossover", "beta"],
).set_index("network")

DENSENETS = ["densenet121", "densenet169", "densenet201"]
TABLE_4 = pd.DataFrame(
    {
        "auc": [
            *(0.570, 0.617, 0.549, 0.832, 0.825, 0.841, 0.865, 0.865, 0.876),
            *(0.918, 0.900, 0.909, 0.967, 0.958, 0.961),
        ],
        "deviation": [
            *(0.094, 0.091, 0.066, 0.030, 0.032, 0.022, 0.003, 0.005, 0.002),
            *(0.001, 0.003, 0.001, 0.001, 0.001, 0.001),
        ],
    },
    index=pd.MultiIndex.from_product(
        [[10, 50, 100, 500, 5000], DENSENETS], names=["n_gold", "network"]
    ),
)

# These are BiomedCLIP's scores. The paper calls the AUC on ChestX-ray14 a macro AUC, so that one
# is compared with the AUC on the task's classes, and not on the labeler's own question.
LABELER_ACCURACY = {"pcam": 0.728, "isic": 0.647, "chest": 0.717}
LABELER_AUC = {"pcam": ("auc", 0.84), "isic": ("auc", 0.62), "chest": ("task_auc", 0.62)}
FILTER_COVERAGE, FILTER_ACCURACY = 0.51, 0.836

# The two gold counts between which the crossover lies.
CROSSOVER = {"pcam": (50, 100), "isic": (20, 50), "chest": (250, 500)}
# The gold count at which the gain is lowest, and the gain there.
WORST_HARM = {"pcam": (5000, -0.10), "isic": (500, -0.14), "chest": (5000, -0.076)}
GAIN_AT_10 = 0.27
CEILING_BAND = 0.024  # The highest weak ceiling in Table 3 minus the lowest.
LABELER_MINUS_RANDOM = {"pcam": -0.10, "chest": 0.03}
FILTER_EFFECT = {"helps": -0.006, "hurts": 0.02}  # By regime.

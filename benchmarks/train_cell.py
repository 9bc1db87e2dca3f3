"""Train and score one cell with goldcross's library, as its job would, but without Snakemake.

python train_cell.py CELL_AS_JSON THREADS CUDA_MODE
"""

import json
import sys
from pathlib import Path

from goldcross.base.process import end_process, no_collecting

with no_collecting():
    from cells import CellJob, read_weak_labels

    from goldcross.base.files import map_array
    from goldcross.base.hardware import claim_hardware
    from goldcross.data.dataset import Dataset
    from goldcross.training.cell import run_cell
    from goldcross.training.cell_files import save_cell
    from goldcross.training.trainer import Trainer

if __name__ == "__main__":
    job = CellJob(**json.loads(sys.argv[1]))
    hardware = claim_hardware(int(sys.argv[2]), cuda=sys.argv[3])
    trainer = Trainer(Dataset.load(job.labels), map_array(job.pixels), job.recipe, hardware)
    trained = run_cell(job.cell, trainer, read_weak_labels(job.weak), job.weights)
    save_cell(job.cell, trained, trainer, Path(job.output), weights=job.weights, spec=job.spec)
    end_process(0)

"""Write an encoder as one ONNX file, with the input `pixels` and the output `embedding`."""

import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch

from goldcross.base.causes import cause
from goldcross.base.errors import StudyError
from goldcross.base.files import Location, atomic, byte_size
from goldcross.encoders.encoder import OTHER_ENCODERS, Encoder, trial_pixels

OPSET = 20  # The same for all encoders, so that their graphs can be joined.
_LARGEST_FILE_BYTES = 2**31  # The limit of ONNX's file format.
_TOLERANCE = 1e-4


@torch.no_grad()
def export_encoder(encoder: Encoder, folder: Location, output: Location) -> None:
    """Write the file, if ONNX Runtime gives the same vectors as torch. Errors name `folder`."""
    size = sum(weight.nbytes for weight in encoder.parameters())
    if size >= _LARGEST_FILE_BYTES:
        raise StudyError(
            f"{folder}: has {byte_size(size)} of weights, and one ONNX file holds at most "
            f"{byte_size(_LARGEST_FILE_BYTES)}. {OTHER_ENCODERS}"
        )
    pixels = trial_pixels(encoder.side, 3)
    with atomic(output) as partial:
        try:
            _write(encoder, pixels[:2], partial)
            gap = np.abs(_run(partial, pixels.numpy()) - encoder(pixels).numpy()).max()
            if not gap <= _TOLERANCE:
                raise ValueError(f"its vectors are off by {gap:.2g}")
        except OSError:
            raise
        except Exception as error:  # Each step of the exporter has errors of its own.
            raise StudyError(
                f"{folder}: cannot be exported to ONNX ({cause(error)}). {OTHER_ENCODERS}"
            ) from error


def _write(encoder: Encoder, example: torch.Tensor, path: Path) -> None:
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    with warnings.catch_warnings(action="ignore"):  # They concern torch's own deprecations.
        program = torch.onnx.export(
            encoder,
            (example,),
            input_names=["pixels"],
            output_names=["embedding"],
            dynamic_shapes=({0: "batch"},),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    # The exporter notes a stack trace on each node, with the user's folders in it.
    ClearMetadataAndDocStringPass()(program.model)
    program.save(path, external_data=False)


def _run(path: Path, pixels: np.ndarray) -> np.ndarray:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return session.run(None, {"pixels": pixels})[0]

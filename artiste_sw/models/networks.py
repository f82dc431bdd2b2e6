"""Pixels and words in, the networks' own vectors out.

The weights are mapped from disk, so any number of processes share one copy and start at once.
"""

import os
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from artiste_sw.errors import ModelError
from artiste_sw.matchers.arrays import Array
from artiste_sw.models import folder

MAX_PIXELS = 400_000
"""Enough to fill every view of a long scroll."""
_MOST_STRETCH, _MOST_VIEWS = 2.0, 8
_ACCELERATORS = "CUDAExecutionProvider", "MIGraphXExecutionProvider"


class Features(NamedTuple):
    """Each has a row for each view."""

    dino: Array
    dino_patches: Array
    siglip: Array


def views(pixels: Array) -> list[Array]:
    """The whole picture squeezed into a square, or a long one into several. Nothing is cropped."""
    picture = Image.fromarray(pixels).convert("RGB")
    width, height = picture.size
    count = min(_MOST_VIEWS, int(np.ceil(max(width / height, height / width) / _MOST_STRETCH)))
    cuts = [(at / count, (at + 1) / count) for at in range(count)]
    boxes = [
        (width * a, 0, width * b, height) if width > height else (0, height * a, width, height * b)
        for a, b in cuts
    ]
    size = folder.SIDE, folder.SIDE
    return [np.asarray(picture.resize(size, Image.Resampling.BILINEAR, box)) for box in boxes]


def see(pixels: Array) -> Features:
    """For HxWx3 sRGB or HxW grey pixels."""
    squares = [view.transpose(2, 0, 1) for view in views(pixels)]
    dino, siglip = folder.converted() / "dino.onnx", folder.converted() / "siglip.onnx"
    outputs = [[*run(dino, square), run(siglip, square)[0]] for square in squares]
    return Features(*map(np.array, zip(*outputs, strict=True)))


@lru_cache(maxsize=256)
def read(text: str) -> Array:
    """A unit vector, to compare with `Features.siglip`."""
    from artiste_sw.models import tokens

    converted = folder.converted()
    numbers = tokens.numbers(converted / "tokens.sqlite", text)
    table = np.load(converted / "tokens.npy", mmap_mode="r")
    (vector,) = run(converted / "text.onnx", table[numbers])
    return np.asarray(vector / np.linalg.norm(vector))


def warm_up() -> None:
    """Open the networks, if they are there. No weight is read until it is needed."""
    with suppress(ModelError):
        for tower in "text", "dino", "siglip":
            _session(folder.converted() / f"{tower}.onnx")


def run(graph: Path, values: Array) -> list[Array]:
    """On one input at a time: in a batch, each would change how the others are rounded."""
    feed = {"input": np.ascontiguousarray(values[None], np.float32)}
    return [output.ravel() for output in _session(graph).run(None, feed)]


@cache
def _session(path: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or else it reports to its maker.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Each core has a process of its own.
    options.add_session_config_entry("session.disable_prepacking", "1")  # It copies the weights.
    installed = [each for each in _ACCELERATORS if each in onnxruntime.get_available_providers()]
    try:
        return onnxruntime.InferenceSession(path, options, [*installed, "CPUExecutionProvider"])
    except Exception as error:  # Its errors have no common base, and their text holds the path.
        raise ModelError(
            f"{path.name} cannot be loaded ({type(error).__name__}): "
            "delete the folder that `artiste models` shows, and fetch the models again"
        ) from error

"""The one module that a plug-in imports. These names stay, wherever their code moves."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from artiste_sw.errors import CrashError, ModelError, QueryError
from artiste_sw.matchers.arrays import Array
from artiste_sw.operators.algorithm import TRAINED, Algorithm, Description, Trainer
from artiste_sw.operators.library import Library, Named
from artiste_sw.operators.operator import Classification, Comparison, Finder, Match, Method
from artiste_sw.operators.scores import Scan, Scores
from artiste_sw.pictures import Picture
from artiste_sw.store.descriptors import Part
from artiste_sw.vocabulary import ARTISTE

__all__ = [
    "ARTISTE",
    "LAST",
    "Algorithm",
    "Array",
    "Classification",
    "Comparison",
    "Description",
    "Finder",
    "Library",
    "Match",
    "Method",
    "ModelError",
    "Named",
    "Part",
    "Picture",
    "QueryError",
    "Scan",
    "Scores",
    "Trainer",
    "vector_comparison",
]

LAST = TRAINED + 1
"""The stage after the built-in ones, in which a failure holds none of them back."""


def vector_comparison(
    *,
    name: str,
    summary: str,
    version: str,
    length: int,
    describe: Callable[[Picture], Array],
    compare: Callable[[Array, Array], Array],
    max_pixels: int = 65_536,
    grey: bool = False,
) -> Comparison:
    """The function `artiste:NAME(example, image)`, for a picture described by `length` numbers.

    `compare` takes the example's vector and a matrix with a row for each picture, and gives each
    row a score from 0 to 1.
    """

    def described(picture: Picture) -> Description:
        vector = _checked(f"the describe of {name}", partial(describe, picture), length)
        return Description(np.array([(vector,)], algorithm.row))

    def prepare(library: Library, example: Named) -> Finder:
        vector = example.rows_now(algorithm)["vector"][0]

        def score(arrays: Mapping[str, Array]) -> Array:
            compared = partial(compare, vector, matrix := arrays["rows"]["vector"])
            return _checked(f"the compare of {name}", compared, len(matrix)).clip(0, 1)

        return Scan(library, algorithm, score)

    row = np.dtype([("vector", "<f4", (length,))])
    algorithm = Algorithm(name, summary, version, row, described, max_pixels, grey, LAST)
    return Comparison(
        name=name,
        summary=summary,
        arguments=["example", "image"],
        default=Method(summary, [algorithm], prepare, scans=True),
        example=f"""?work dc:title ?title ; artiste:image ?image .
BIND(artiste:{name}(?picture, ?image) AS ?score) FILTER(?score > 0)""",
    )


def _checked(what: str, function: Callable[[], Array], length: int) -> Array:
    try:
        numbers = np.asarray(function(), np.float64)
    except Exception as error:
        raise CrashError(f"{what} failed: {type(error).__name__}: {error}") from error
    if numbers.shape != (length,) or not np.isfinite(numbers).all():
        raise CrashError(f"{what} must give {length} finite numbers in one dimension")
    return numbers

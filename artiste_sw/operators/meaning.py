"""Searches by meaning: pictures like an example, and pictures of some words."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from pyoxigraph import Literal

from artiste_sw import models
from artiste_sw.errors import QueryError
from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.meaning import objects, vectors
from artiste_sw.models import networks
from artiste_sw.operators import fusion
from artiste_sw.operators.algorithm import MODELLED, Algorithm, Description
from artiste_sw.operators.library import Library, Named
from artiste_sw.operators.operator import Comparison, Method, Operator
from artiste_sw.operators.scores import Scan
from artiste_sw.pictures import Picture
from artiste_sw.store.descriptors import Facts, Part
from artiste_sw.vocabulary import ARTISTE, XSD

NEIGHBOURS = 10


def _describe(picture: Picture) -> Description:
    features = networks.see(picture.pixels)
    detections = [_detection(*each) for each in objects.found(features.siglip).items()]
    return Description(vectors.describe(*features), parts=detections)


def _detection(name: str, confidence: float) -> Part:
    term = f"object-{name.replace(' ', '-')}"
    facts: Facts = [
        (ARTISTE.detectedObject, ARTISTE[term]),
        (ARTISTE.confidence, Literal(f"{round(confidence, 2):g}", datatype=XSD.decimal)),
        (ARTISTE.detectedBy, ARTISTE[f"algorithm-{ALGORITHM.name}"]),
    ]
    return Part(ARTISTE.detection, f"/{term}", facts)


ALGORITHM = Algorithm(
    name="meaning",
    summary="What DINOv2 and SigLIP 2 see in a picture, and the objects detected",
    version=f"{vectors.VERSION} {models.EDITION}",
    row=vectors.ROW,
    describe=_describe,
    max_pixels=networks.MAX_PIXELS,
    stage=MODELLED,
    arrange=vectors.arrange,
    provide=models.provide,
)


def warm_up() -> None:
    """Load what a first search would wait for."""
    if models.are_ready():
        networks.warm_up()
        rows = np.ones(1, vectors.ROW)
        vectors.Example(vectors.likeness(rows)).scores(vectors.arrange([rows]))


def _like(library: Library, example: Named) -> Scan:
    return Scan(
        library, ALGORITHM, vectors.Example(vectors.likeness(example.rows_now(ALGORITHM))).scores
    )


def _like_its_neighbours(library: Library, example: Named) -> Scan:
    views = vectors.likeness(example.rows_now(ALGORITHM))
    nearest = (rows for image, rows in _nearest(library, views) if image != example.whole)
    drawn = views.copy()
    for rows in islice(nearest, NEIGHBOURS):
        neighbour = vectors.likeness(rows)
        drawn += (views @ neighbour.T).clip(0) @ neighbour / len(neighbour)
    return Scan(library, ALGORITHM, vectors.Example(vectors.unit(drawn)).scores)


def _nearest(library: Library, views: Array) -> Iterator[tuple[str, Array]]:
    """The index also holds removed and withheld pictures, so only the store is believed."""
    index, example, seen = library.index(ALGORITHM), vectors.Example(views), set()
    cosines = np.concatenate([[], *(example.cosines(each.arrays) for each in index.segments)])
    for image in (index.images[at] for at in np.argsort(-cosines)):
        if image not in seen and library.is_image(image):
            seen.add(image)
            if (rows := library.rows(ALGORITHM, image)) is not None:
                yield image, rows


def _of_words(library: Library, words: str) -> Scan:
    if not words.strip():
        raise QueryError('depicts needs some words, such as "a dog asleep by a fire"')
    caption = words.strip().removesuffix(".") + "."  # A bare word reads as a brand or a heading.
    return Scan(library, ALGORITHM, vectors.Words(networks.read(caption)).scores)


OPERATORS: list[Operator] = [
    Comparison(
        name="similar",
        summary="How like this example is that picture, in subject and in look?",
        arguments=["example", "image"],
        default=Method("The two models' vectors, whitened", [ALGORITHM], _like, scans=True),
        methods={
            "Neighbours": Method(
                "The example averaged with its ten nearest pictures in this collection",
                [ALGORITHM],
                _like_its_neighbours,
                scans=True,
            ),
            **fusion.METHODS,
        },
        example="""?work dc:title ?title ; artiste:image ?image .
BIND(artiste:similar(?picture, ?image) AS ?score) FILTER(?score > 0.2)""",
    ),
    Comparison(
        name="depicts",
        summary="How well do these words, in any language, describe that picture?",
        arguments=["words", "image"],
        default=Method("SigLIP 2's vectors", [ALGORITHM], None, scans=True, prepare_text=_of_words),
        example="""?work dc:title ?title ; artiste:image ?image .
BIND(artiste:depicts("a portrait", ?image) AS ?score) FILTER(?score > 0)""",
    ),
]

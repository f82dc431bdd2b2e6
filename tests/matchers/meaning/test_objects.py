from collections import defaultdict

import numpy as np
from pyoxigraph import parse

from artiste_sw.matchers.meaning import objects, vectors
from artiste_sw.shipped import ONTOLOGIES
from artiste_sw.vocabulary import ARTISTE, RDFS

NAMES, _, DIRECTIONS = objects.detectors()


def showing(*names):
    """A view for each name: the average picture, moved towards it."""
    return vectors.space().centre[vectors.DINO :] + DIRECTIONS[list(map(NAMES.index, names))] / 2


def test_each_detector_has_a_term_with_four_labels():
    labels = defaultdict(dict)
    for quad in parse(path=ONTOLOGIES / "meaning.ttl"):
        if quad.predicate == RDFS.label and "#object-" in quad.subject.value:
            labels[quad.subject][quad.object.language] = quad.object.value
    assert len(labels) == len(NAMES) == 150
    for name in NAMES:
        texts = labels[ARTISTE[f"object-{name.replace(' ', '-')}"]]
        assert (sorted(texts), texts["en"]) == (["de", "en", "fr", "it"], name)


def test_an_object_does_not_bring_its_kin():
    assert objects.confidences(showing("tiger"))[0, NAMES.index("leopard")] > 0.5
    assert list(objects.found(showing("tiger"))) == ["tiger"]


def test_any_view_counts_up_to_three_objects():
    assert set(objects.found(showing("tiger", "piano"))) == {"tiger", "piano"}
    assert len(objects.found(showing("tiger", "piano", "bridge", "apple"))) == 3
    assert objects.found(vectors.space().centre[np.newaxis, vectors.DINO :]) == {}

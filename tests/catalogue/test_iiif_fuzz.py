"""Manifests with any part replaced by any JSON: each is read or refused, and never crashes."""

import json
from contextlib import suppress

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from artiste_sw.errors import CatalogueError

PICTURE = {"id": "http://m.example/1.jpg", "service": [{"id": "http://m.example/1"}]}
MANIFESTS = [
    {
        "@context": "http://iiif.io/api/presentation/3/context.json",
        "type": "Manifest",
        "id": "http://m.example/manifest",
        "label": {"en": ["Letters"], "none": ["L"]},
        "metadata": [{"label": {"en": ["Date"]}, "value": {"none": ["c. 1650"]}}],
        "navDate": "1650-01-01T00:00:00Z",
        "rights": "http://creativecommons.org/licenses/by/4.0/",
        "requiredStatement": {"label": {"en": ["Credit"]}, "value": {"en": ["<p>Gift</p>"]}},
        "items": [{"items": [{"items": [{"body": PICTURE}]}]}],
    },
    {
        "@context": "http://iiif.io/api/presentation/2/context.json",
        "@type": "sc:Manifest",
        "@id": "http://m.example/manifest",
        "label": {"@value": "Letters", "@language": "en"},
        "metadata": [{"label": "Auteur", "value": [{"@value": "Zola", "@language": "fr"}]}],
        "sequences": [{"canvases": [{"images": [{"resource": PICTURE}]}]}],
    },
]
KEYS = st.sampled_from(["id", "@id", "@value", "@language", "en", "en-", "en-x_y", "none", "items"])
ODD = st.sampled_from(["", "http://", "http://a b/<", "http://[", "<p>", "\ud800", "\0", "9" * 30])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | ODD | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS | ODD, inner, max_size=3),
    max_leaves=5,
)


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from places(node[key])


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(MANIFESTS), st.lists(st.tuples(st.integers(0, 99), VALUES), max_size=3))
@example(MANIFESTS[1], [(1, []), (2, [])])
def test_a_damaged_manifest_is_read_or_refused(read, sound, changes):
    manifest = json.loads(json.dumps(sound))
    for number, value in changes:
        parent, key = (found := list(places(manifest)))[number % len(found)]
        parent[key] = json.loads(json.dumps(value))
    with suppress(CatalogueError):
        reading = read({"a.json": json.dumps(manifest)})  # It parses the RDF that it makes.
        assert reading.works or reading.refused or reading.skipped
        assert changes or "Letters@en" in reading.works[0]["dc:title"]

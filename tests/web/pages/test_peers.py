import csv
import json
import threading

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from artiste_sw import Collection
from artiste_sw.web.app import create_app


@pytest.fixture(scope="module")
def italian(tmp_path_factory, painting):
    folder = tmp_path_factory.mktemp("italian")
    painting(7, folder / "scans" / "I-1.png")
    with (folder / "records.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ["Inventory number", "Title", "Artist", "Date", "Object type"],
                ["I-1", "Harbour of Venice", "Canaletto", "1730", "dipinto"],
                ["I-2", "Prato", "Anonimo", "1500", "stampa"],
            ]
        )
    with Collection(folder / "c", timeout=120) as collection:
        collection.add(folder / "scans", folder / "records.csv", jobs=1)
        yield create_app(collection), (folder / "scans" / "I-1.png").read_bytes()


@pytest.fixture
def list_peer(holdings):
    started = []

    def start(app, name):
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        holdings.add_peer(url := f"http://127.0.0.1:{server.port}/sparql", name)
        started.append((server, url))
        return url

    yield start
    for server, url in started:
        holdings.remove_peer(url)
        server.shutdown()
        server.server_close()


def test_one_switch_adds_the_peers_and_a_failed_one_is_named(public, italian, list_peer):
    assert not public.open("/").all("//input[@name='peers']")
    url = list_peer(italian[0], "Museo")
    list_peer(Response("no", 500), "Musée <i>fermé</i>")
    assert public.search(q="harbour").titles == ["Harbour", "Harbour by night"]
    page = public.search(q="harbour", peers=1, sort="newest")
    assert page.titles == ["Harbour of Venice", "Harbour", "Harbour by night"]
    assert page.texts("//div[@class='mount']")[0] == "Museo"
    assert page.all("//h3/a/@href")[0] == url.replace("sparql", "work/I-1")
    assert "Musée <i>fermé</i> did not answer" in page.texts("//p[@class='notice warning']")[0]
    *found, note = public.sheet(q="harbour", peers=1, sort="newest")
    assert [row["Museum"] for row in found] == ["Museo", "", ""]
    assert "did not answer" in note["Inventory number"]


def test_the_museum_and_the_type_are_facets_across_languages(public, italian, list_peer):
    url = list_peer(italian[0], "Museo")
    assert [row["Date"] for row in public.sheet(museum=url, sort="oldest")] == ["1500", "1730"]
    dates = [row["Date"] for row in public.sheet(peers=1, type="painting", sort="oldest")]
    assert dates == ["1642", "1730", "1880-1890"]
    assert len(public.search(peers=1, museum="here", type="painting").titles) == 2


def test_a_picture_is_found_in_another_museum(public, italian, list_peer):
    list_peer(italian[0], "Museo")
    page = public.post(italian[1], peers="1")
    assert (page.heading, page.texts("//p[@class='maker']")) == (
        "Found in another museum",
        ["Canaletto"],
    )


def test_whatever_a_peer_answers_stays_text(public, list_peer):
    def literal(text):
        return {"type": "literal", "value": text}

    work = {"type": "uri", "value": "javascript:alert(1)"}
    rows = [
        {"work": work, "score": literal("NaN"), "year": literal("soon")},
        {"work": literal("urn:x> } DROP ALL #"), "score": literal("0.9")},
        {"subject": work, "key": literal("title"), "value": literal("<b onclick=x>")},
    ]

    @Request.application
    def odd(request):
        head = {"vars": ["work", "score", "year", "subject", "key", "value"]}
        body = json.dumps({"head": head, "results": {"bindings": rows}})
        return Response(body, mimetype="application/sparql-results+json")

    page = public.search(q="harbour", museum=list_peer(odd, ""))
    assert page.titles == ["<b onclick=x>"]
    assert not page.all("//b | //h3/a")

import unicodedata

import cv2
import pytest

FRENCH = "N° inv;Titre;Auteur;Salle;Valeur\nF-1;Été à Étretat;Monet;12;9000\n"


def jpeg(painting, seed):
    return cv2.imencode(".jpg", painting(seed, size=(120, 90)))[1].tobytes()


def columns(page):
    return {
        select.get("aria-label"): "".join(select.xpath("option[@selected]/@value"))
        for select in page.iter("select")
    }


def correction(page, **changes):
    form = page.xpath("//form[contains(@class, 'mapping')]")[0]
    targets = columns(page) | changes
    hidden = {name: form.xpath(f"input[@name='{name}']/@value")[0] for name in ("name", "toml")}
    return hidden | {"path": list(targets), "target": list(targets.values())}


def test_files_go_in_as_the_command_would_take_them(staff, painting, table):
    mac_name = unicodedata.normalize("NFD", "Dürer 1.JPG")
    catalogue = "Object number,Title,Image\nA-1,Hase,dürer 1.jpg\nA-2,Too,many,cells\n"
    whole = jpeg(painting, 1)
    for offset in range(0, len(whole), 1000):
        staff.send(f"b/scans/room 1/{mac_name}", whole[offset : offset + 1000], len(whole), offset)
    staff.send("b/scans/broken.jpg", b"<b>no picture</b>")
    staff.send("b/scans/.DS_Store", b"")
    staff.send("b/scans/loans.csv", b"Object number,Title\nL-1,Lent\n")
    staff.send("b/scans/Objects.CSV", catalogue.encode("utf-16"))
    for seed, batch in enumerate(["c", "d"], 2):
        staff.send(f"{batch}/IMG_0001.jpg", jpeg(painting, seed))
    assert "4 pictures, 0 catalogues" in staff.page("add").text_content()
    staff.post("files/catalogue", {"name": "b/scans/Objects.CSV"})
    assert "4 pictures, 1 catalogue" in staff.page("add").text_content()
    assert staff.collection.status().pictures == 0

    report = staff.add()
    assert [where for where, _ in staff.remarks(report, "refused")] == [
        "Objects.CSV:3",
        "scans/broken.jpg",
    ]
    assert [where for where, _ in staff.remarks(report, "skipped")] == ["scans/loans.csv"]
    linked = "SELECT * { [] dc:title ?title ; artiste:image [ artiste:fileName ?name ] }"
    assert table(staff.collection, linked) == [(f"room 1/{mac_name}", "Hase")]
    assert staff.collection.status().pictures == 3
    assert not staff.page("add").xpath("//*[@id='entries']")

    staff.send(f"e/scans/room 1/{mac_name}", whole)
    assert "1 was here already" in staff.add().text_content()
    copies = list(staff.collection.home.received.rglob(mac_name))
    assert len(copies) == 2
    assert copies[0].samefile(copies[1])


def test_a_mapping_is_corrected_before_the_import_and_holds_for_the_next(staff, table):
    staff.send("b/musée.csv", FRENCH.encode("cp1252"))
    page = staff.page("add")
    assert page.xpath("//table//td/text()") == ["F-1", "Été à Étretat", "Monet"]
    drafted = {"N° inv": "number", "Titre": "title", "Auteur": "creator", "Salle": "", "Valeur": ""}
    assert columns(page) == drafted
    staff.post("mapping", correction(page, Auteur="", Salle="place"))
    assert columns(staff.page("add")) == drafted | {"Auteur": "", "Salle": "place"}
    staff.add()
    said = 'SELECT DISTINCT ?o { [] dc:identifier "F-1" ; ?p ?o FILTER(isLiteral(?o)) }'
    assert table(staff.collection, said) == [("12",), ("F-1",), ("Été à Étretat",)]

    # Even an export that has lost two of its five fields is still that source, with its mapping.
    staff.send("c/musée.csv", "N° inv;Titre;Auteur\nF-1;Hiver;Monet\n".encode())
    page = staff.page("add")
    assert "newer version of the musée.csv" in page.text_content()
    assert page.xpath("//table//td/text()") == ["F-1", "Hiver"]
    staff.add()
    assert table(staff.collection, said) == [("F-1",), ("Hiver",)]


def test_fields_that_nothing_recognises_can_be_named(staff):
    staff.send("b/odd.csv", b"aa,bb\nQ-1,<script>Night</script>\nQ-2,a < b\n")
    page = staff.page("add")
    assert columns(page) == {"aa": "", "bb": ""}
    assert "<script>Night</script> · a < b" in page.text_content()
    staff.post("mapping", correction(page, aa="number", bb="title"))
    assert staff.page("add").xpath("//table//tr[2]/td/text()") == ["Q-2", "a < b"]


def test_a_folder_of_records_is_one_source(staff, table):
    for number in (1, 2):
        record = f'{{"objectNumber": "J-{number}", "title": "Jug {number}", "artist": "Anon"}}'
        staff.send(f"b/jugs/{number}.json", record.encode())
    assert staff.page("add").xpath("//table//td[2]/text()") == ["Jug 1", "Jug 2"]
    staff.add()
    graphs = 'SELECT DISTINCT ?g { GRAPH ?g { [] dc:title ?t } FILTER(STRSTARTS(?t, "Jug")) }'
    assert len(table(staff.collection, graphs)) == 1


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"name": "../limits"}, "cannot be a mapping's name"),
        ({"name": ""}, "cannot be a mapping's name"),
        ({"toml": "[fields"}, "not valid TOML"),
        ({"path": "Titre", "target": "price"}, "which is none of"),
        ({"toml": '[join.a]\nfile = "../peers.json"\non = "a"\nkey = "a"'}, "beside the export"),
    ],
)
def test_a_bad_mapping_is_refused_and_not_kept(staff, form, cause):
    assert cause in staff.post("mapping", {"name": "bad", "toml": ""} | form, 400).text
    assert not (staff.collection.home.mappings / "bad.toml").exists()


@pytest.mark.parametrize(
    "name", ["a.jpg", "/b/a.jpg", "../a.jpg", "b/../../token", "b//a", "b/a\0", f"b/{'é' * 128}"]
)
def test_a_name_cannot_leave_the_tray(staff, name):
    staff.send(name, b"x", expect=400)
    staff.post("files/discard", {"name": name}, 400)


def test_a_file_joins_the_tray_only_when_it_is_whole(staff):
    staff.send("b/a.jpg", b"12", size=6)
    assert "is missing" in staff.send("b/a.jpg", b"56", size=6, offset=4, expect=400).text
    assert "longer" in staff.send("b/a.jpg", b"34567", size=6, offset=2, expect=400).text
    assert "no room" in staff.send("b/a.jpg", b"12", size=1 << 60, expect=413).text
    assert "no files are waiting" in staff.post("add", expect=400).text

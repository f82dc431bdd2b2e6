import json
from dataclasses import asdict, replace

from artiste_sw.errors import ModelError
from artiste_sw.operators import registry
from artiste_sw.web.admin.jobs import Job


def row(page, name):
    return " ".join(page.xpath(f"//li[div/code='{name}']")[0].text_content().split())


def test_every_route_needs_the_token(staff):
    visitor, rules = staff.app.test_client(), staff.app.url_map.iter_rules()
    ours = [rule for rule in rules if rule.endpoint.startswith("admin.")]
    assert len(ours) > 10
    for rule in ours:
        for method in rule.methods - {"OPTIONS"}:
            assert visitor.open(rule.rule, method=method).status_code == 401
    page = visitor.get("/admin", headers={"Accept": "text/html"}).text
    assert 'name="token"' in page
    assert "keypoints" not in page


def test_an_algorithm_is_switched_on_and_says_why_it_cannot_run(
    staff, painting, tmp_path, monkeypatch
):
    painting(9, tmp_path / "kept elsewhere" / "nine.png", size=(120, 90))
    painting(8, tmp_path / "kept elsewhere" / "gone.png", size=(120, 90))
    staff.collection.add(tmp_path / "kept elsewhere", jobs=1)
    (tmp_path / "kept elsewhere" / "gone.png").unlink()
    pictures = staff.collection.status().pictures
    assert "Switch on" in row(staff.page(), "borders")
    staff.post("algorithms", {"on": "borders"})
    page = staff.settled("")
    assert f"{pictures - 1} of {pictures} pictures" in row(page, "borders")
    assert f"Analysing pictures: {pictures - 1} of {pictures}." in page.text_content()
    assert "Indexing seems to have stopped" in page.text_content()
    report = staff.page(page.xpath("//*[@id='jobs']//a/@href")[0].partition("admin/")[2])
    assert [where for where, _ in staff.remarks(report, "refused")] == ["…/gone.png"]
    staff.post("algorithms", {"off": "borders"})
    assert "Indexing is complete" in staff.page().text_content()

    def provide(_):
        raise ModelError(f"there are no models in {tmp_path}/models")

    lacking = replace(registry.algorithms()["borders"], provide=provide)
    monkeypatch.setitem(registry.algorithms(), "borders", lacking)
    staff.post("algorithms", {"on": "borders"})
    assert "It cannot run: there are no models in …/models" in row(staff.settled(""), "borders")
    staff.post("algorithms", {"off": "borders"})
    assert "there is no algorithm" in staff.post("algorithms", {"on": "magic"}, 400).text


def test_a_job_that_a_restart_cut_short_is_resumed(staff):
    home = staff.collection.home
    export = home.received / "catalogues" / "cut.csv"
    job = Job(paths=[home.portable(str(export))])
    for folder in (home.jobs, export.parent):
        folder.mkdir(parents=True, exist_ok=True)
    export.write_text("Object number,Title\nC-1,Cut short\n")
    (home.jobs / f"{job.name}.job.json").write_text(json.dumps(asdict(job)))
    assert "This did not finish" in staff.page(f"jobs/{job.name}").text_content()
    staff.post(f"jobs/{job.name}")
    assert "1 read" in staff.settled(f"jobs/{job.name}").text_content()
    assert staff.collection.query('ASK { [] dc:title "Cut short" }')


def test_peers_are_listed_and_removed(staff):
    url = "https://museum.example/sparql"
    staff.post("peers", {"url": f" {url} ", "name": "<i>Musée</i>"})
    staff.post("peers/contact", {"contact": "staff@museum.example"})
    assert staff.page().xpath("//*[@id='peers']/li/div/text()") == ["<i>Musée</i>"]
    assert asdict(staff.collection.peers()) == {
        "names": {url: "<i>Musée</i>"},
        "contact": "staff@museum.example",
    }
    assert "not an endpoint" in staff.post("peers", {"url": "javascript:1"}, 400).text
    staff.post("peers/remove", {"url": url})
    assert not staff.collection.peers().names


def test_a_missing_field_is_named(staff):
    assert staff.post("peers", expect=400).text == "the request lacks the field url\n"

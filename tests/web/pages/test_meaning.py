"""Words in the picture, with the real models."""

from lxml import html

from artiste_sw import Collection
from artiste_sw.web.app import create_app


def test_words_in_the_picture_rank_alone_and_narrow_another_search(models, gallery, tmp_path):
    files = [gallery / "pictures" / f"DEMO-{number}.jpg" for number in (2, 3)]
    with Collection(tmp_path, timeout=300) as collection:
        collection.add(*files, jobs=1)
        client = create_app(collection).test_client()

        def titles(query):
            page = html.fromstring(client.get(f"/search?{query}").text)
            assert page.xpath("//input[@name='in']/@value") == ["", "depicts"]
            return [title.strip() for title in page.xpath("//h3/a/text()")]

        assert titles("q=une+tasse+de+café&in=depicts") == ["DEMO-3.jpg", "DEMO-2.jpg"]
        assert titles("q=a+cat&in=depicts&colour=brown") == ["DEMO-2.jpg"]

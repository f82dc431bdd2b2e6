import pytest

from artiste_sw.store.home import Home
from artiste_sw.web.admin.discretion import place, without_paths


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("{home}/received/added/job/batch/scans/a.jpg", "scans/a.jpg"),
        ("edit {home}/mappings/a.toml", "edit mappings/a.toml"),
        ("last read from {near}/My Scans (old)/a.csv", "last read from …/a.csv"),
        ("cannot join {near}/a.csv: 1/2 is no key", "cannot join …/a.csv: 1/2 is no key"),
        ("Permission denied: '{near}/a'", "Permission denied: '…/a'"),
        ("mapped artists/name, */usr/x at https://a.example/usr/b", None),
    ],
)
def test_folders_are_left_out_and_the_rest_stays(tmp_path, text, shown):
    home = Home(tmp_path / "collection")
    assert without_paths(home, text.format(home=home.folder, near=tmp_path)) == (shown or text)


def test_a_place_on_a_drive_that_is_gone(tmp_path):
    assert place(Home(tmp_path), "/no such drive/a: b/c.tif") == "…/c.tif"

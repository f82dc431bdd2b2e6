"""Takes the README's screenshot, of the demo. It needs `chromium` on the PATH."""

import shutil
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from artiste_sw import Collection, demo
from artiste_sw.web.app import create_app

FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "search.jpg"


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Collection(Path(name, "c")) as collection:
        collection.add(*demo.write_gallery(gallery := Path(name, "gallery")))
        server = make_server("127.0.0.1", 0, create_app(collection), threaded=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1360, "height": 790}, locale="en-GB")
            page.set_default_timeout(120_000)
            page.goto(f"http://127.0.0.1:{server.port}/")
            with page.expect_navigation(wait_until="networkidle"):
                page.get_by_label("Choose a picture").set_input_files(gallery / "detail.jpg")
            page.get_by_text("Filters").click()
            page.screenshot(path=FIGURE, quality=88)
        server.shutdown()


if __name__ == "__main__":
    main()

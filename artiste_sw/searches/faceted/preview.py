"""A query picture as a page may show it: its pixels alone, small, and encoded anew."""

import io
import math

from PIL import Image

from artiste_sw.errors import PictureError
from artiste_sw.sparql.opening import latest_library

SIDE, GUTTER = 800, 8


def preview(folder: str, is_public: bool, upload: str, file_format: str) -> bytes | None:
    """Several pages lie side by side."""
    if not (library := latest_library(folder, is_public)):
        return None
    if not (picture := library.picture(upload)):
        raise PictureError("there is no such upload")
    pages = [Image.fromarray(page.pixels) for page in picture.pages(grey=False)]
    across = math.ceil(math.sqrt(len(pages)))
    for page in pages:
        page.thumbnail((SIDE // across, SIDE // across))
    width, height = (max(page.size[side] for page in pages) + GUTTER for side in (0, 1))
    size = across * width - GUTTER, math.ceil(len(pages) / across) * height - GUTTER
    sheet = Image.new("RGB", size, "lightgrey")
    for number, page in enumerate(pages):
        sheet.paste(page, (number % across * width, number // across * height))
    sheet.save(file := io.BytesIO(), file_format, quality=88)
    return file.getvalue()

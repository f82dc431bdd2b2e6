"""Downloads from the Hugging Face hub, with its own client."""

from pathlib import Path
from typing import Any

import huggingface_hub as client
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils.tqdm import tqdm

from artiste_sw.errors import ModelError
from artiste_sw.models.folder import VARIABLE, Published
from artiste_sw.progress import Progress


def fetch(file: Published, downloads: Path, progress: Progress) -> Path:
    """A copy that the client's cache already holds is used where it lies."""
    for cache in None, downloads:
        held = client.try_to_load_from_cache(file.repository, file.name, cache, file.revision)
        if isinstance(held, str):
            return Path(held)
    for abandoned in downloads.rglob("*.incomplete"):
        abandoned.unlink()
    try:
        # With no network this fails at once, where the download would keep trying.
        url = client.hf_hub_url(file.repository, file.name, revision=file.revision)
        client.get_hf_file_metadata(url)
        path = client.hf_hub_download(
            file.repository,
            file.name,
            revision=file.revision,
            cache_dir=downloads,
            tqdm_class=_bar(file, progress),
        )
    except Exception as error:  # The client lets through the errors of whatever transport it uses.
        raise ModelError(
            f"{file.repository} could not be downloaded ({_cause(error)}): "
            f"run `artiste add` again later, or set {VARIABLE} to a folder that holds the models"
        ) from error
    return Path(path)


def _cause(error: Exception) -> str:
    """An error's own text may hold a path, or a proxy's address."""
    if isinstance(error, HfHubHTTPError):
        return f"the hub answered {error.response.status_code}"
    return (isinstance(error, OSError) and error.strerror) or type(error).__name__


def _bar(file: Published, progress: Progress) -> type[tqdm]:
    shown = 0

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal shown
            self.n += n or 0
            while shown < min(self.n // 1e6, file.megabytes):
                shown += 1
                progress(f"Downloading {file.in_folder} (MB)", shown, file.megabytes)

    return Bar

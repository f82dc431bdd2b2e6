"""The one public object."""

from artiste_sw.collection.asking import Asking
from artiste_sw.collection.changing import Changing
from artiste_sw.editing.editor import Editor
from artiste_sw.errors import CollectionError
from artiste_sw.ingest import rebasing
from artiste_sw.store import disk


class Collection(Asking, Changing):
    """A museum's pictures and records, in one folder that is made on first use.

    Any number of threads and processes may use one collection at once.
    """

    def rebase(self, url: str) -> None:
        """Move every IRI under this address. Nothing else may have the collection open."""
        self._in_use.release()
        try:
            with disk.Hold(self.home.data, exclusive=True, wait=False):
                self.editor.close()
                self.home = rebasing.rebase(self.home, url)
                self.editor = Editor(self.home, self.call)
        except BlockingIOError as error:
            raise CollectionError("the collection is in use: stop its server first") from error
        finally:
            self._in_use = disk.Hold(self.home.data, exclusive=False)

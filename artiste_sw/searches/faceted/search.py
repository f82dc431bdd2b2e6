"""What is asked."""

from dataclasses import dataclass

from pyoxigraph import Literal, NamedNode

from artiste_sw.searches.find import PICTURE_SEARCHES, Example

Value = NamedNode | Literal
IDENTIFY = "identify"
"""In place of a function's name: try it as a detail, a fax and a photograph."""
OLDEST, NEWEST = "oldest", "newest"


@dataclass(frozen=True)
class Likeness:
    """A call of a comparison, by its name in `artiste:`."""

    function: str
    example: Example
    method: str = ""


@dataclass(frozen=True)
class PictureClass:
    function: str
    value: Value
    has_membership: bool
    """Whether the function also tells how well a picture fits this class."""


@dataclass(frozen=True)
class Search:
    words: str = ""
    """In the record."""
    likeness: Likeness | None = None
    """It gives the score. All else then only narrows the search."""
    also: Likeness | None = None
    """A second comparison, which a picture must pass."""
    classes: tuple[PictureClass, ...] = ()
    maker: str = ""
    kind: str = ""
    kinds: tuple[Value, ...] = ()
    """The object type as this collection writes it. Elsewhere `kind` is taken as words."""
    earliest: int | None = None
    latest: int | None = None
    order: str = ""
    here: bool = True
    peers: bool = False
    peer: str = ""
    """The one peer to ask, in place of all."""

    @property
    def is_about_pictures(self) -> bool:
        return bool(self.likeness or self.classes)

    @property
    def has_years(self) -> bool:
        return self.earliest is not None or self.latest is not None

    @property
    def is_about_works(self) -> bool:
        return bool(self.words or self.maker or self.kind) or self.has_years

    @property
    def is_identification(self) -> bool:
        return self.likeness is not None and self.likeness.function == IDENTIFY

    @property
    def verifies(self) -> bool:
        """Whether it finds the very work, and does not rank by likeness."""
        identifying = IDENTIFY, *PICTURE_SEARCHES.values()
        return self.likeness is not None and self.likeness.function in identifying

    @property
    def is_narrowed(self) -> bool:
        """Whether the comparison leaves some of this museum's pictures out."""
        return bool(self.is_about_works or self.classes or self.also or not self.here)

    @property
    def is_browsing(self) -> bool:
        return not (self.is_about_works or self.is_about_pictures or self.peers)

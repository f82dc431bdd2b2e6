"""partOf, faxLike and sameWork: the indexes propose pictures, and each is verified on its own."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, zip_longest

import numpy as np

from artiste_sw.matchers import tones
from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.identify import questions
from artiste_sw.matchers.identify.looks import Known, Look, PointLook
from artiste_sw.matchers.identify.questions import Question
from artiste_sw.matchers.keypoints import inverted, points
from artiste_sw.operators.algorithm import CHEAP, Algorithm, Description
from artiste_sw.operators.library import Library, Named
from artiste_sw.operators.operator import Match, Method
from artiste_sw.pictures import Picture

PATIENCE = 5.0
"""A look's proposals are followed until so many in a row have failed."""
FAIR, STRONG = 0.4, 1.0
"""A fair proposal is tried even once a match is known, and a strong one gets every look."""
CANDIDATES = 20
THOUSANDS, MOST_LONG_SHOTS = 2000, 400


def _describe_points(picture: Picture) -> Description:
    return Description(points.describe(picture.pixels, picture.width * picture.height))


def _arrange_layouts(pictures: Sequence[Array]) -> dict[str, Array]:
    return {"layouts": tones.layout(np.array([tones.squeezed(tones.unpack(p)) for p in pictures]))}


KEYPOINTS = Algorithm(
    name="keypoints",
    summary="Local features, to find details and other reproductions",
    version=str(points.VERSION),
    row=points.ROW,
    describe=_describe_points,
    max_pixels=32_000_000,
    grey=True,
    stage=CHEAP,
    arrange=inverted.arrange,
)
TONES = Algorithm(
    name="tones",
    summary="A small grey copy, to find faxes and to confirm every match",
    version=str(tones.VERSION),
    row=tones.ROW,
    describe=lambda picture: Description(tones.describe(picture.pixels)),
    max_pixels=KEYPOINTS.max_pixels,
    grey=True,
    stage=CHEAP,
    arrange=_arrange_layouts,
)


def _known(rows: Callable[[Algorithm], Array | None]) -> Known | None:
    point_rows, tone_rows = rows(KEYPOINTS), rows(TONES)
    return None if point_rows is None or tone_rows is None else Known(point_rows, tone_rows)


class Search:
    """One page of a query.

    A picture's verdict is that of the first look that confirms it, whichever look proposed it, so
    its score depends on the pair alone.
    """

    def __init__(self, library: Library, question: Question, itself: str) -> None:
        self.library, self.question, self.itself = library, question, itself
        self.looks = [look for looks in question.rounds for look in looks]

    def among(self, images: frozenset[str]) -> dict[str, Match]:
        found: dict[str, Match] = {}
        failed: set[tuple[str, Look]] = set()

        def confirms(image: str, known: Known, look: Look) -> Match | None:
            match = None if (image, look) in failed else self.verify(known, [look])
            if not match:
                failed.add((image, look))
            return match

        def check(image: str, look: Look, promise: float) -> Match | None:
            known = _known(partial(self._rows, image))
            if not known or (promise < FAIR and not confirms(image, known, look)):
                return None
            last = len(self.looks) if promise >= STRONG else self.looks.index(look) + 1
            return next(
                filter(None, (confirms(image, known, each) for each in self.looks[:last])), None
            )

        for looks in self.question.rounds:
            for look in looks:
                patience = PATIENCE
                for image, promise in self._proposals(look, images):
                    if patience <= 0 or (found and promise < FAIR):
                        break
                    if match := found.get(image) or check(image, look, promise):
                        found[image], patience = match, PATIENCE
                    else:
                        patience -= 0.1 if promise >= STRONG else 1
            if found.keys() - {self.itself}:
                return found
        by_points = next(look for look in self.looks if isinstance(look, PointLook))
        for image in self._long_shots(images):
            known = _known(partial(self._rows, image))
            if (
                known
                and confirms(image, known, by_points)
                and (match := self.verify(known, self.looks))
            ):
                return found | {image: match}
        return found

    def _long_shots(self, images: frozenset[str]) -> Iterator[str]:
        """Among thousands, a poor copy's layout ranks too low, and its points draw too few votes.

        Yet its points, compared with one picture's alone, still tell.
        """
        if len(images) >= THOUSANDS:
            count = min(1 + len(images) // 60, MOST_LONG_SHOTS)
            layouts = (look for look in self.looks if not isinstance(look, PointLook))
            ranked = [
                [name for name, _ in islice(self._proposals(look, images), count)]
                for look in layouts
            ]
            yield from dict.fromkeys(filter(None, chain(*zip_longest(*ranked))))

    def verify(self, known: Known, looks: Sequence[Look]) -> Match | None:
        return next((match for match in self.matches(known, looks) if match.score >= 0.5), None)

    def matches(self, known: Known, looks: Sequence[Look]) -> Iterator[Match]:
        verdicts = (self.question.verdict(known, look) for look in looks)
        return (Match(*verdict) for verdict in verdicts if verdict)

    def _rows(self, image: str, algorithm: Algorithm) -> Array | None:
        return self.library.rows(algorithm, image)

    def votes(self, look: Look, images: frozenset[str]) -> tuple[list[str], Array]:
        index = self.library.index(KEYPOINTS if isinstance(look, PointLook) else TONES)
        files = [
            (s.arrays, mask) for s, mask in zip(index.segments, index.masks(images), strict=True)
        ]
        if isinstance(look, PointLook):
            return index.images, inverted.votes(look.points, files)
        best = [(arrays["layouts"] @ look.layouts.T).max(axis=1) * mask for arrays, mask in files]
        return index.images, np.concatenate([np.zeros(0), *best])

    def _proposals(self, look: Look, images: frozenset[str]) -> Iterator[tuple[str, float]]:
        """The likeliest pictures first, each with its promise."""
        names, votes = self.votes(look, images)
        proposed = np.flatnonzero(votes > look.noise)
        for position in proposed[np.argsort(-votes[proposed], kind="stable")]:
            yield names[position], look.promise(votes[position])


class Verifier:
    def __init__(self, ask: Callable[[Array], Question], library: Library, example: Named) -> None:
        known = _known(example.rows) if example.is_stored and ask is questions.photo else None
        asked = (
            [questions.duplicate(known)]
            if known
            else [ask(page.pixels) for page in example.pages(grey=True)]
        )
        self.library = library
        self.searches = [Search(library, question, example.whole) for question in asked]

    def among(self, images: frozenset[str]) -> dict[str, Match]:
        found = [search.among(images) for search in self.searches]
        if len(found) == 1:
            return found[0]
        pictures = {image: self.library.picture(image) for page in found for image in page}
        matches = {image: picture and self.against(picture) for image, picture in pictures.items()}
        return {image: match for image, match in matches.items() if match}

    def against(self, picture: Named) -> Match | None:
        if not (known := _known(picture.rows)):
            return None
        matches = [search.verify(known, search.looks) for search in self.searches]
        return max(filter(None, matches), default=None)


class Ranker(Verifier):
    """The verified pictures, and below 0.5 the next likeliest, for a person to judge."""

    def among(self, images: frozenset[str]) -> dict[str, Match]:
        found = super().among(images)
        for search in self.searches:
            for look in search.looks[:2]:
                names, votes = search.votes(look, images)
                for position in np.argsort(-votes)[: min(CANDIDATES, np.count_nonzero(votes))]:
                    picture = (
                        None if names[position] in found else self.library.picture(names[position])
                    )
                    if match := picture and self.against(picture):
                        found[names[position]] = match
        return found

    def against(self, picture: Named) -> Match | None:
        if (match := super().against(picture)) or not (known := _known(picture.rows)):
            return match
        guesses = (guess for s in self.searches for guess in s.matches(known, s.looks[:2]))
        return max(guesses, default=None)


def methods(ask: Callable[[Array], Question]) -> tuple[Method, Method]:
    """The method that verifies, and the one that also lists unverified candidates."""
    algorithms = KEYPOINTS, TONES
    return (
        Method(
            "Verified by keypoints and tones", algorithms, partial(Verifier, ask), verifies=True
        ),
        Method(
            "Also the likeliest unverified pictures, below 0.5", algorithms, partial(Ranker, ask)
        ),
    )

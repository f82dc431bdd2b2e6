"""A search's outcome in a few words."""

from artiste_sw.searches.faceted.running import ABSENT, FOUND, Results
from artiste_sw.searches.faceted.search import Search
from artiste_sw.web.languages import say
from artiste_sw.web.pages.form import Form


def headline(form: Form, search: Search, results: Results) -> str:
    if results.verdict:
        return say(f"search.verdict-{_verdict(form, search, results)}")
    if search.is_browsing:
        return say("search.works", count=form.offers.works)
    if results.total == 0:
        return say("search.nothing")
    if search.likeness and search.order:
        return say("search.good-by-date", count=results.total)
    if search.likeness and not search.verifies:
        return say("search.closest")
    if results.over:
        return say("search.over", count=results.over)
    if results.total is None:
        return say("search.results")
    return say("search.works", count=results.total)


def _verdict(form: Form, search: Search, results: Results) -> str:
    """Only a search of everything can say that the collection lacks a work."""
    if results.verdict == FOUND and not results.is_here:
        return "elsewhere"
    if results.verdict == ABSENT and search.is_narrowed:
        return "filtered"
    if results.verdict == ABSENT and form.collection.pending():
        return "not-yet"
    return results.verdict

"""A package, so that the browser closes after its tests: its event loop would disturb the rest."""

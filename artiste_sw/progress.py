from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the name of a task, how many of its steps are done, and how many it has."""

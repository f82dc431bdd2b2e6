"""Searches by looks."""

from artiste_sw.operators.operator import Operator

OPERATORS: list[Operator] = []

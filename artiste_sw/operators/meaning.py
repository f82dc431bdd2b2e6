"""Searches by meaning."""

from artiste_sw.operators.operator import Operator

OPERATORS: list[Operator] = []

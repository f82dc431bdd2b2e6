"""Multilevel fusion, as a method of `similar`."""

from artiste_sw.operators.operator import Method

METHODS: dict[str, Method] = {}

"""Sketches: where a picture's lines run and where its colours lie, against a drawing's."""

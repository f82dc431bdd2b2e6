"""The neural models: fetched once, converted once, and run on ONNX Runtime."""

from artiste_sw.models.folder import EDITION, are_ready
from artiste_sw.models.installing import provide

__all__ = ["EDITION", "are_ready", "provide"]

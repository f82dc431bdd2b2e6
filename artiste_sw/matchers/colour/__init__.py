"""Colour: a perceptual space, its cells and names, palettes, and the likeness of colours."""

"""From the vectors of the neural models to likeness, words and objects."""

"""A search that combines words, a picture and facets, and is read a page at a time."""

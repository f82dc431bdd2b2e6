"""Routes: editor."""

from flask import Flask

from artiste_sw.collection import Collection


def install(app: Flask, collection: Collection) -> None:
    pass

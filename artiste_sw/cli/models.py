"""artiste models"""

import typer

app = typer.Typer()

"""artiste display"""

import typer

app = typer.Typer()

"""artiste models"""

from pathlib import Path
from typing import Annotated

import typer

from artiste_sw import models
from artiste_sw.cli import terminal
from artiste_sw.cli.terminal import AsJson
from artiste_sw.errors import ModelError
from artiste_sw.models import folder

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="models")


@group.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: AsJson = False) -> None:
    """Say where the neural models are kept, and whether they are ready."""
    if context.invoked_subcommand:
        return
    is_ready = models.are_ready()
    if as_json:
        state = {"edition": models.EDITION, "folder": str(folder.root()), "ready": is_ready}
        terminal.print_json(state)
        return
    terminal.say(f"Models: {folder.DINO.repository}, {folder.SIGLIP.repository}")
    terminal.say(f"Folder: {folder.root()}")
    terminal.say("Ready." if is_ready else f"Not ready, as {folder.absence()}")


@group.command()
def fetch(
    target: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="A folder to carry to a machine with no internet."),
    ] = None,
) -> None:
    """Download the models (1.6 GB) and convert them (0.6 GB), unless that is done."""
    if target and folder.chosen() and target.resolve() != folder.root().resolve():
        raise ModelError(f"nothing is downloaded while {folder.VARIABLE} is set: unset it first")
    with terminal.progress_bars() as progress:
        models.provide(progress, target)
    terminal.say(f"The models are ready in {target or folder.root()}")
    if target:
        terminal.say(f"To use them from there, set {folder.VARIABLE} to that folder.")

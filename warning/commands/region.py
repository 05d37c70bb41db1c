"""init and prepare."""

import typer

from warning.commands.options import DEFAULT_CONFIG, ConfigOption, open_context

app = typer.Typer()


@app.command()
def prepare(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Build the layers, zones and starting LSI. Only what has changed is redone."""
    from warning.prepare import build

    build.prepare(open_context(config))

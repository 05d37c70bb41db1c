import typer

app = typer.Typer()
training = typer.Typer()

"""The situation and the record as people read them: the status page, `status` and `explain`."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from services.text import one_line
from warning.bulletins import wording
from warning.config import Config
from warning.levels import DataState, Level


def render(config: Config, template: str, **values: object) -> str:
    words = wording.Wording(config)
    return _environment().get_template(template).render(config=config, words=words, **values)


@cache
def _environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        finalize=lambda value: one_line(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals.update(Level=Level, DataState=DataState, wording=wording)
    made.filters.update(duration=wording.duration, some_of=wording.some_of, count=wording.count)
    return made

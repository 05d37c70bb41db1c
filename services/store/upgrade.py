"""Bringing a database to the schema of this release."""

import importlib
import pkgutil

import services.store


def load_tables() -> None:
    """A table joins the schema when its module is imported."""
    for module in pkgutil.iter_modules(services.store.__path__):
        importlib.import_module(f"services.store.{module.name}")

import os
import uuid
from pathlib import Path

import pytest
from hypothesis import configuration, settings

configuration.set_hypothesis_home_dir(Path(__file__).parents[1] / ".venv/cache/hypothesis")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of real data and recorded replies, which is not part of the project."""
    folder = os.environ.get("SLOPEWATCH_REFERENCE_DATA")
    if not folder:
        pytest.skip("SLOPEWATCH_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def short_deadline(monkeypatch):
    """So that a test of a hung service does not wait as long as the daemon would."""
    monkeypatch.setattr("services.http.DEADLINE_SECONDS", 1.0)
    monkeypatch.setattr("services.http.DOWNLOAD_DEADLINE_SECONDS", 1.0)


@pytest.fixture
def usgs():
    from tests.standins.usgs import Usgs

    with Usgs() as server:
        yield server


@pytest.fixture
def mail():
    from tests.standins.smtp import MailServer

    with MailServer() as server:
        yield server


@pytest.fixture
def postgres_url():
    """A new, empty database on the server that SLOPEWATCH_TEST_POSTGRES names."""
    if not (server := os.environ.get("SLOPEWATCH_TEST_POSTGRES")):
        pytest.skip("SLOPEWATCH_TEST_POSTGRES is not set")
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield f"{server}/{name}"
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")

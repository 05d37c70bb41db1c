from tests.desk import desk, desk_with, server, valley  # noqa: F401

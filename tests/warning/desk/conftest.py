from tests.browser import browser, page  # noqa: F401
from tests.desk import desk, desk_with, server, valley  # noqa: F401

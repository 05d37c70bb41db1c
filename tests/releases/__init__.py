"""State folders as each release wrote them. Later releases must open them as they are.

At a release that changes a stored format, add one: python -m tests.releases.make VERSION
"""

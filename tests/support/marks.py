import pytest

one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
"""For a test of rules that no SQL takes part in."""

from tests.access.conftest import ids, mock, served, settings

__all__ = ["ids", "mock", "served", "settings"]

"""Reads calendars and CSV exports into stays, and decides what they change. No database here."""

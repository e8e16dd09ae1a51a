"""Reads calendars and CSV files, decides what they change, and stores that."""

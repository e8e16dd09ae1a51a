class CannotStart(Exception):
    """Stops the program with one line that says what to fix."""

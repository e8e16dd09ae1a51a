"""A made-up rental company that runs on the real operations and the real engine."""

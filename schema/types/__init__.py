"""The output types, one module a subject. Every module here is loaded."""

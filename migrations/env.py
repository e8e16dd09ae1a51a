"""Alembic's entry point. `migrations.upgrade` hands it an open transaction."""

from alembic import context

from domain.db import metadata

if hasattr(context, "config"):
    context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
    context.run_migrations()

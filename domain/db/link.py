"""Sends compiled statements to the database on behalf of one organization."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from domain.db.driver import Connection
from domain.db.statements import Compiled, Params

if TYPE_CHECKING:
    from domain.db.database import Database


class Link:
    """With a connection, it is inside that transaction. Without, each statement borrows one."""

    def __init__(
        self, database: "Database", organization_id: str | None, held: Connection | None = None
    ) -> None:
        self.compile = database.compile
        self.organization_id = organization_id
        self._database = database
        self._held = held

    async def send(self, statement: Compiled, params: Sequence[Params]) -> Sequence[Sequence[Any]]:
        """Runs the statement once for each set of parameters, and gives all their rows."""
        if self.organization_id and not statement.is_scoped:
            raise TypeError(f"this statement names no organization: {statement.sql}")
        arguments = [statement.arguments(each, self.organization_id) for each in params]
        if not arguments:
            return []
        self._database.round_trips += 1
        pool = self._database.driver.readers
        connection = self._held or await pool.acquire()
        try:
            if len(arguments) == 1:
                fetch = connection.fetch if statement.keeps_plan else connection.fetch_afresh
                return statement.loaded(await fetch(statement.sql, arguments[0]))
            return statement.loaded(await connection.fetch_each(statement.sql, arguments))
        except BaseException as error:
            if not isinstance(error, Exception):
                connection.abandon()
            raise
        finally:
            if connection is not self._held:
                pool.release(connection)

    def require_connection(self) -> Connection:
        if self._held is None:
            raise TypeError("a write needs an open transaction")
        return self._held

    async def begin(self) -> None:
        self._database.round_trips += 1
        await self.require_connection().begin()

    async def execute(self, sql: str) -> None:
        self._database.round_trips += 1
        await self.require_connection().execute(sql)

    async def roll_back(self) -> None:
        try:
            await self.execute("ROLLBACK")
        except BaseException as error:
            self.require_connection().abandon()
            if not isinstance(error, Exception):
                raise

    def detach(self) -> None:
        self._held = None

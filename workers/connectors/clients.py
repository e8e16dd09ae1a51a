"""Gives the rules their device drivers and MCP clients, each behind the guard."""

import asyncio
import importlib
from collections.abc import Mapping

from domain.connectors.driver import DeviceDriver, DeviceProvider
from domain.mcp.client import Client
from workers.connectors.driving import DEFAULT_PACE, Pace
from workers.connectors.guard import Guard
from workers.connectors.home_assistant import HomeAssistantDriver


class GuardedDrivers:
    def __init__(self, guard: Guard, pace: Pace = DEFAULT_PACE) -> None:
        self._guard = guard
        self._pace = pace

    async def open(self, provider: DeviceProvider, url: str, secret: str) -> DeviceDriver:
        if provider is DeviceProvider.HOME_ASSISTANT:
            return HomeAssistantDriver(self._guard, url, secret, self._pace)
        await _load("workers.connectors.seam")
        from workers.connectors.seam import SeamDriver

        return SeamDriver(self._guard, url, secret, self._pace)


class GuardedMcpClients:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    async def open(self, url: str, headers: Mapping[str, str]) -> Client:
        await _load("workers.connectors.mcp")
        from workers.connectors.mcp import McpClient

        return McpClient(self._guard, url, headers)


async def _load(module: str) -> None:
    """An SDK takes seconds to load, so only those who use it pay, and nobody else waits."""
    await asyncio.to_thread(importlib.import_module, module)

"""Servers that install_connectors.sh puts into .tools/."""

from pathlib import Path

import aiohttp
import psutil

from tests.support.servers import ScratchServer, do_without

SUPPORT = Path(__file__).parent
TOOLS = SUPPORT.parents[1] / ".tools"


class InstalledServer(ScratchServer):
    def __init__(self, name):
        super().__init__()
        self.installation = TOOLS / name
        self.url = f"http://127.0.0.1:{self.port}"
        if not (self.installation / "installed").exists():
            do_without(f"{name} is not installed: run tests/support/install_connectors.sh")

    def _is_ready(self):
        if f"ready {self.pid}" not in self.log_file.read_text().splitlines():
            return False
        sockets = psutil.Process(self.pid).net_connections("tcp")
        listening = {tuple(s.laddr) for s in sockets if s.status == psutil.CONN_LISTEN}
        assert listening == {("127.0.0.1", self.port)}
        return True

    async def _call(self, method, path, body=None, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with aiohttp.request(method, self.url + path, json=body, headers=headers) as reply:
            assert reply.ok, await reply.text()
            return await reply.json()

"""Which addresses Nightdesk may connect to on a user's behalf."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from domain.errors import InvalidInput

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Not the public internet, though some versions of `ipaddress` call them global.
_SPECIAL = (
    IPv4Network("192.0.0.0/24"),
    IPv4Network("168.63.129.16/32"),  # Azure's service for its own machines
    IPv6Network("2002::/16"),  # 6to4 tunnels to any IPv4 address
)
_HOST_NAME = re.compile(r"([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*")


class AddressPolicy:
    """Public addresses, plus the host names, addresses and networks that the operator lists."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in filter(None, map(_normalized, allowed)):
            if _HOST_NAME.fullmatch(entry):
                self._hosts.add(entry)
                continue
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                raise InvalidInput(
                    f"{entry!r} is not a host name, an IP address or a network such as "
                    "192.168.1.0/24. Leave out the scheme and the port."
                ) from None

    def permits(self, host: str, resolved: str) -> bool:
        """Whether `host` may be reached at the IP address `resolved`."""
        try:
            address = _destination(ip_address(resolved))
        except ValueError:
            return False
        return (
            _is_public(address)
            or _normalized(host) in self._hosts
            or any(address in network for network in self._networks)
        )


def _normalized(host: str) -> str:
    return host.strip().rstrip(".").lower()


def _destination(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address that only wraps an IPv4 one is judged as that one."""
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        return IPv4Address(address.packed[-4:])
    return address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    return (
        address.is_global
        and not address.is_multicast
        and (address.version == 4 or address in _GLOBAL_UNICAST)
        and not any(address in network for network in _SPECIAL)
    )

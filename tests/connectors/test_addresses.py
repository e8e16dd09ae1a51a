"""The policy alone, as a function of text. Nothing here resolves a name or opens a socket."""

import pytest

from domain.errors import InvalidInput
from workers.connectors.addresses import AddressPolicy

NOT_PUBLIC = """
    127.0.0.1 127.8.9.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.20 169.254.7.7 100.64.0.1
    192.0.0.100 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0
    fd00::1 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::ffff:10.1.2.3 ::10.1.2.3 64:ff9b::10.1.2.3
    64:ff9b:1::1 2002:a01:203:: 2001::1 127.1 2130706433 0177.0.0.1
"""


def test_only_public_addresses_pass_by_default():
    policy = AddressPolicy()
    assert [it for it in NOT_PUBLIC.split() if policy.permits("feed.test", it)] == []
    for address in ("93.184.215.14", "2606:2800::1", "64:ff9b::93.184.215.14"):
        assert policy.permits("feed.test", address)


def test_the_operator_lists_names_addresses_and_networks():
    policy = AddressPolicy([" Hub.Test. ", "192.168.1.7/24", "10.0.0.5", "fd00::/64", ""])
    assert policy.permits("hub.test", "172.16.0.1")
    assert not policy.permits("other.hub.test", "172.16.0.1")
    assert policy.permits("any.test", "192.168.1.200")
    assert policy.permits("any.test", "::ffff:10.0.0.5")
    assert policy.permits("any.test", "fd00::9")
    assert not policy.permits("any.test", "192.168.2.1")
    assert not policy.permits("any.test", "10.0.0.6")


@pytest.mark.parametrize("entry", ["http://hub.test", "hub.test:8123", "*", "10.0.0.0/33", "10.1"])
def test_a_mistyped_entry_is_named(entry):
    with pytest.raises(InvalidInput, match="is not a host name") as refusal:
        AddressPolicy([entry])
    assert entry in refusal.value.message

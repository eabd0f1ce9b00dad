import socket

import pytest

from scoring.objects.kinds import KINDS as STRUCTS
from tests.support.api import KINDS
from tests.support.objects import node
from tests.support.processes import free_port


def test_the_client_knows_every_kind_that_the_engine_reads():
    for name, struct in STRUCTS.items():
        assert KINDS[name] == (struct.api_version, struct.plural, struct.namespaced)


def test_objects_outlive_a_restart_of_the_api_server(control_plane):
    control_plane.create(node("kept"))
    control_plane.stop_api_server()
    control_plane.start_api_server()
    assert [item["metadata"]["name"] for item in control_plane.list("Node")] == ["kept"]


def test_a_port_is_kept_for_its_server_alone():
    address = ("127.0.0.1", free_port())
    with socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind(address)
    for _ in range(2):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)
        with socket.create_server(address), socket.create_connection(address):
            pass

"""Which user of this machine opened a connection to the server.

Linux answers through sock_diag(7). That takes a small part of the time of reading /proc/net/tcp, as
psutil does, so every request can ask.
"""

import logging
import os
import platform
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address

_NETLINK, _SOCK_DIAG, _BY_FAMILY, _DUMP, _ERROR, _DONE = 16, 4, 20, 0x301, 2, 3
# ESTABLISHED, FIN_WAIT1 and FIN_WAIT2: a client may stop sending before it has read the answer.
_CONNECTED = 1 << 1 | 1 << 4 | 1 << 5
# The kernel's nlmsghdr, inet_diag_req_v2 and inet_diag_msg, without the fields that are not used.
_HEADER = struct.Struct("=IHH8x")
_QUESTION = struct.Struct("=BB2xI4s44x")
_ANSWER = struct.Struct("=4x4s16s40xII")


def are_known() -> bool:
    """Whether this system says whose a connection is, as tried on one of our own."""
    # Under WSL the browser runs in Windows, whose sockets Linux does not see.
    if sys.platform != "linux" or "microsoft" in platform.release().lower():
        return False
    with (
        suppress(OSError),
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as client,
    ):
        host, port = client.getsockname()
        if is_own(host, port, server.getsockname()[1]):
            return True
    logging.getLogger(__name__).warning(
        "Alto cannot tell this machine's users apart. If it is shared, set ALTO_PASSWORD."
    )
    return False


def is_own(host: str, port: int, server_port: int) -> bool:
    """Whether the client at `host` and `port` is this user's, or root's, who can read any file."""
    client, ports = ip_address(host), struct.pack("!HH", port, server_port)
    # A client such as Java's reaches an IPv4 address from an IPv6 socket.
    forms = {socket.AF_INET6: ip_address(f"::ffff:{host}") if client.version == 4 else client}
    forms |= {socket.AF_INET: client} if client.version == 4 else {}
    users = {
        # A socket that its program has closed has no inode, and may be reported as root's.
        user if inode else None
        for family, form in forms.items()
        for its_ports, address, user, inode in _sockets(family, ports)
        if its_ports == ports and address.startswith(form.packed)
    }
    return bool(users) and users <= {os.geteuid(), 0}


def _sockets(family: int, ports: bytes) -> Iterator[tuple[bytes, bytes, int, int]]:
    """The ports, local address, user and inode of each TCP socket that joins these two ports."""
    question = _QUESTION.pack(family, socket.IPPROTO_TCP, _CONNECTED, ports)
    with socket.socket(_NETLINK, socket.SOCK_DGRAM, _SOCK_DIAG) as kernel:
        kernel.send(_HEADER.pack(_HEADER.size + len(question), _BY_FAMILY, _DUMP) + question)
        messages = b""
        while messages := messages or kernel.recv(2**16):
            length, kind, _ = _HEADER.unpack_from(messages)
            if kind in (_DONE, _ERROR):
                return
            yield _ANSWER.unpack_from(messages, _HEADER.size)
            messages = messages[length:]

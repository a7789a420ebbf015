"""Has server.py run one command, and exits as it did. Usage: client.py SOCKET [-P] -m MODULE ..."""

import _socket  # `socket` would double this program's time
import array
import marshal
import os
import sys

server = _socket.socket(_socket.AF_UNIX)
server.connect(sys.argv[1])
server.sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, array.array("i", [0, 1, 2]))])
server.sendall(marshal.dumps((os.getcwd(), dict(os.environ), sys.argv[2:])))  # noqa: PTH109
server.shutdown(_socket.SHUT_WR)
sys.exit(server.recv(1)[0])

"""Runs `python -m MODULE` in forks of one process that has imported everything already.

The tests start some 700 commands and jobs, most of which would spend longer importing than working.
Usage: server.py SOCKET PYTHON, where PYTHON is the script that calls client.py. Ends with stdin.
"""

import atexit
import gc
import marshal
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder

from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from snakemake.cli import get_argument_parser

import specrec
from specrec.methods.registry import METHODS, method_class

LIBRARIES = (
    "snakemake.workflow snakemake.executors.local trimesh scipy.ndimage "
    "scipy.optimize scipy.stats matplotlib.backends.backend_agg matplotlib.backends.backend_pdf "
    "matplotlib.backends.backend_svg fontTools.subset"
)
PACKAGES = ("commands", "planning", "pose", "relight", "stages")


def preload():
    for name in LIBRARIES.split():
        import_module(name)
    for package in (import_module(f"specrec.{name}") for name in PACKAGES):
        for module in pkgutil.iter_modules(package.__path__):
            if module.name != "__main__":
                import_module(f"{package.__name__}.{module.name}")
    for name in METHODS:
        method_class(name)
    get_argument_parser()  # loads Snakemake's plugins
    rtsys.initialize(cpu_target.target_context)
    gc.freeze()  # or each fork's collector would copy every page


def serve(listener):
    """Returns in each fork, with its client's connection."""
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    clients = {}
    while True:
        ready, _, _ = select.select([listener, woken, sys.stdin], [], [])
        if sys.stdin in ready:
            os._exit(0)
        if listener in ready:
            client, _ = listener.accept()
            if not (pid := os.fork()):
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                signal.set_wakeup_fd(-1)
                return client
            clients[pid] = client
        if woken in ready:
            woken.recv(1024)
            while clients and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with clients.pop(ended[0]) as client, suppress(BrokenPipeError):
                    client.send(bytes([os.waitstatus_to_exitcode(ended[1]) % 256]))


def become(client, python):
    """Take on the client's streams, folder, environment and arguments."""
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with client.makefile("rb") as request:
        folder, environment, words = marshal.loads(request.read())
    os.chdir(folder)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    invalidate_caches()
    if PathFinder.find_spec("specrec").origin != specrec.__file__:  # a test's edited copy
        for name in [name for name in sys.modules if name.partition(".")[0] == "specrec"]:
            del sys.modules[name]
    os.environ.clear()
    os.environ.update(environment)
    sys.executable = python  # so that its jobs come here too
    sys.argv = words[words.index("-m") + 1 :]


def run():
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        return stop.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    _, address, python = sys.argv
    listener = socket.create_server(address, family=socket.AF_UNIX)
    preload()
    print("ready", flush=True)
    atexit._clear()  # the libraries' handlers are the server's
    become(serve(listener), python)
    status = run()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(status)

"""The child process that holds one driver and serves the parent's requests."""

import ctypes
import functools
import os
import pickle
import signal
import sys

from .cl import Device
from .results import Failure

PR_SET_PDEATHSIG = 1


@functools.cache
def runner(device_type: str) -> object:
    # The driver loads before numpy, whose libstdc++ may be older than the one the driver ships.
    device = Device(device_type)
    from .runner import Runner

    return Runner(device)


def main(device_type: str, request_fd: str, reply_fd: str) -> None:
    # This process is often suspended, and then could not notice its parent's end.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))
    requests, replies = os.fdopen(int(request_fd), "rb"), os.fdopen(int(reply_fd), "wb", buffering=0)
    os.set_inheritable(replies.fileno(), False)
    while requests.peek(1):
        name, *args = pickle.load(requests)
        try:
            reply = getattr(runner(device_type), name)(*args)
        except Failure as failure:
            reply = failure
        pickle.dump(reply, replies)


if __name__ == "__main__":
    main(*sys.argv[1:])

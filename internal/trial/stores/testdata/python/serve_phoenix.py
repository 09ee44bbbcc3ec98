"""Starts Phoenix without its gRPC port, which it would open on every interface."""

import contextlib
import sys
from unittest import mock

from phoenix.server.main import main

if __name__ == "__main__":
    sys.argv = ["phoenix", "serve"]
    with mock.patch("phoenix.server.app.GrpcServer", return_value=contextlib.AsyncExitStack()):
        main()

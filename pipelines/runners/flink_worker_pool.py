"""`corpusmill-worker-pool`: Beam's pool of workers for the EXTERNAL environment, on loopback only.

Beam's own command binds every interface, and whoever reaches the port can run code.
"""

import argparse
import signal
import sys

from ...transforms.engine.beam_internals import start_worker_pool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=50000)
    parser.add_argument(
        "--boot", default="/opt/apache/beam/boot", help="Beam's launcher of a worker"
    )
    args = parser.parse_args()
    server = start_worker_pool("127.0.0.1", args.port, args.boot)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Beam ends its workers at exit.
    try:
        server.wait_for_termination()
    finally:
        server.stop(0)

"""Worker processes for a run on one machine.

Beam's own process mode opens unauthenticated ports on every interface, and hangs when a worker
is killed. So Beam runs the graph in this process, and hands the heavy calls to these processes.
"""

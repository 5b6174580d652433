"""A node in each of gunicorn's workers. It starts after the fork, since threads do not survive one."""


def post_worker_init(worker):
    from web import app

    # Within gunicorn's own graceful_timeout, past which it kills the worker.
    worker.node = app.running(slots=4, grace=20).start()


def worker_exit(server, worker):
    if hasattr(worker, "node"):
        worker.node.stop()

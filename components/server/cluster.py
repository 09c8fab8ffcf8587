"""Workers on several machines. Redis only tells them to look: the data folder holds the work."""

import os
import socket
import threading

from celery import Celery, signals
from multiprocess import active_children

from alto_core.storage.store import Store
from alto_core.storage.worker import drain, stand_in

from .children import WORKER_NICENESS, start, warm_maps, yield_to_pages
from .dash_internals import QueueManager

_RECRUIT_SECONDS = 0.3


class Cluster(QueueManager):
    def __init__(self, store: Store, url: str) -> None:
        celery = Celery("alto", broker=url, backend=url)
        celery.conf.update(worker_prefetch_multiplier=1, broker_connection_retry_on_startup=True)
        super().__init__(celery)

        @celery.task(name="alto.work", ignore_result=True, shared=False)
        def work(queue_name: str) -> None:
            drained = threading.Event()
            threading.Thread(target=recruit, args=(queue_name, drained), daemon=True).start()
            try:
                drain(store, queue_name, f"{socket.gethostname()}-{os.getpid()}")
            finally:
                drained.set()
            if store.queue.needs_spare(queue_name):
                start(stand_in, store, queue_name, niceness=0)

        def recruit(queue_name: str, drained: threading.Event) -> None:
            # Whoever is at work keeps calling, so a worker that starts late or again joins in.
            while not drained.wait(_RECRUIT_SECONDS):
                work.delay(queue_name)

        self.work, self.wake, self._celery = work, work.delay, celery

    def warm_up(self) -> None:
        """The workers do their own."""

    def serve(self) -> None:
        """Be a worker, until stopped."""
        yield_to_pages(WORKER_NICENESS)
        warm_maps()

        @signals.worker_shutting_down.connect(weak=False)
        def leave(**_: object) -> None:
            # Celery would wait for the whole queue. The leases lapse, and others carry on.
            for child in active_children():
                child.terminate()
            os._exit(0)

        # A thread for each queue, and two more to answer calls meanwhile.
        options = ["--pool=threads", "--concurrency=4", f"--hostname=alto-{os.getpid()}@%h"]
        self._celery.worker_main(["worker", *options, "--without-mingle", "--without-gossip"])

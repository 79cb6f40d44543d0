"""A port that passes everything on to a real daemon, and tells of each request before it does."""

import functools
import select
import socket
import threading


class Relay:
    def __init__(self, port, target):
        self.port, self.target = port, target

    def start(self, on_request):
        """`on_request` gets a function that passes the request on. It returns whether the daemon
        is gone, and with it the port."""
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.is_open = True
        self.thread = threading.Thread(target=self._serve, args=[on_request], daemon=True)
        self.thread.start()

    def stop(self):
        self.is_open = False
        self.thread.join()

    def _serve(self, on_request):
        peers, asking = {}, set()
        while self.is_open:
            for ready in select.select([self.listener, *peers], [], [], 0.02)[0][:1]:
                if ready is self.listener:
                    client = self.listener.accept()[0]
                    daemon = socket.create_connection(("127.0.0.1", self.target))
                    peers.update({client: daemon, daemon: client})
                    asking.add(client)
                    continue

                data, other = ready.recv(1 << 20), peers[ready]
                if not data:
                    for end in (ready, other):
                        del peers[end]
                        end.close()
                elif ready in asking:
                    # A request may come in pieces, so only the first after an answer counts.
                    asking.remove(ready)
                    if on_request(functools.partial(other.sendall, data)):
                        self.is_open = False
                else:
                    other.sendall(data)
                    if other.getsockname()[1] == self.port:
                        asking.add(other)

        for end in (self.listener, *peers):
            end.close()

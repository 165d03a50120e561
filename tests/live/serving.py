"""Games, and servers for them on 127.0.0.1."""

import json
import threading
from contextlib import contextmanager

from websockets.sync.client import connect

import econ_envs
from econ_baselines._live import server
from econ_baselines._live.game import Game
from econ_baselines._live.room import Room

PATIENCE = 30  # seconds, after which a test has hung


def idle(observations):
    return {}


def new_game(scenario="gather_trade_build_v0", policy=idle, settings=None, **options):
    return Game(econ_envs.make_batch(scenario, seed=0, ledger=True, **settings or {}), policy, **options)


@contextmanager
def serving(game, out, roles=()):
    with server.listen("127.0.0.1", 0) as listener:
        room = Room(game, out, server.address(*listener.getsockname()), roles)
        running = server.Server(room)
        thread = threading.Thread(target=running.play, args=[listener])
        thread.start()
        try:
            yield room
        finally:
            running.should_exit = True
            thread.join()


class Client:
    """A page, without the browser."""

    def __init__(self, socket):
        self.socket = socket
        self.description = self.receive()

    def receive(self):
        return json.loads(self.socket.recv(PATIENCE))

    def send(self, type, **message):
        self.socket.send(json.dumps({"type": type, **message}))

    def until(self, test=lambda state: True, **wanted):
        while not ((state := self.receive()).items() >= wanted.items() and test(state)):
            pass
        return state

    def refusal(self):
        return self.until(lambda state: state["refusal"])["refusal"]


@contextmanager
def client(link):
    with connect(link.replace("http", "ws", 1).replace("#", "socket/"), proxy=None, max_queue=None) as socket:
        yield Client(socket)

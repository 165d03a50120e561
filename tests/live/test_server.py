"""What each link may do, over real connections to 127.0.0.1, and the command."""

import csv
import json
import signal
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import pytest
from websockets.exceptions import ConnectionClosed

from econ_baselines._live import server
from econ_baselines.cli import main
from econ_envs.recording import Recording
from live.serving import PATIENCE, client, new_game, serving

BID = 2
FETCH = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


@pytest.fixture
def room(tmp_path):
    with serving(new_game(settings={"max_cycles": 3}), tmp_path / "game.npz", ["worker"]) as room:
        yield room


@pytest.fixture
def host(room):
    with client(room.link(room.host_token)) as host:
        yield host


@contextmanager
def joined(room, name="Ana"):
    with client(room.link(room.join_token)) as visitor:
        visitor.send("join", role="worker", name=name)
        token = visitor.until(type="farewell")["seat"]
    with client(room.link(token)) as player:
        player.token = token
        yield player


def play(player, steps, action=BID):
    for step in steps:
        player.until(step=step, is_awaited=True)
        player.send("act", action=[action], step=step)


def test_a_game_is_played_saved_and_restarted_without_loss(room, host, tmp_path):
    (tmp_path / "game.npz").write_text("an earlier class")
    with joined(room, "=Ana\x1b\n") as ana:
        host.send("run")
        play(ana, range(3))
        ended = ana.until(status="ended")
        players = {row["agent"]: row["player"] for row in ended["results"]["agents"]}
        assert players.pop(ended["agent"]) == "=Ana" and list(players.values()) == [""] * 4
        host.send("restart")
        ana.until(status="ready", results=None, agent=ended["agent"])
        host.send("run")
        play(ana, [0], 0)
        ana.until(step=1)
        host.send("restart")
        ana.until(status="ready")
    whole, cut = (Recording.load(tmp_path / f"game-{number}.npz") for number in (2, 3))
    assert whole.arrays["actions.worker"][1:, ana.description["slot"], 0].tolist() == [BID] * 3
    assert cut.steps == range(2) and cut.header.luck != whole.header.luck
    assert (tmp_path / "game.npz").read_text() == "an earlier class"
    assert "'=Ana" in [
        row["player"] for row in csv.DictReader((tmp_path / "game-2.csv").read_text().splitlines())
    ]


def test_a_game_that_cannot_be_saved_is_kept_until_it_can(room, host, tmp_path):
    (tmp_path / "file").touch()
    room.out = tmp_path / "file" / "game.npz"
    host.send("run")
    assert "not saved" in host.until(status="ended")["save_error"]
    host.send("restart")
    assert "not saved" in host.refusal()
    (tmp_path / "file").unlink()
    host.send("restart")
    host.until(status="ready", save_error="")
    assert Recording.load(room.out).steps == range(4)


def test_a_link_gives_only_its_own_powers_and_view(room, host):
    others = [room.host_token, room.join_token, *(seat.token for seat in room.game.seats)]
    with joined(room) as ana, client(room.link(room.join_token)) as visitor:
        others.remove(ana.token)
        for page in ana, visitor:
            sent = json.dumps([page.description, page.receive()])
            assert not any(secret in sent for secret in [*others, '"luck"', '"settings"', '"seats"'])
            for message in {"type": "run"}, {"type": "act", "action": [BID], "step": 0, "slot": 1}:
                page.send(**message)
                assert "refused" in page.refusal()
        visitor.send("join", role="planner", name="")
        assert visitor.refusal() == "choose one of these roles: worker"
        host.send("close")
        visitor.until(is_open=False)
        visitor.send("join", role="worker", name="")
        assert "closed" in visitor.refusal()
        with pytest.raises(OSError, match="404"):
            FETCH(f"{room.url}frame/{ana.token}")
    assert FETCH(f"{room.url}frame/{room.host_token}").read().startswith(b"\x89PNG")
    assert room.game.status == "ready" and not any(seat.choice for seat in room.game.seats)
    with client(room.link("a-guess")) as stranger:
        assert stranger.description.keys() == {"type", "unknown"}


def test_a_seat_has_one_page_and_a_freed_seat_a_new_link(room, host):
    with joined(room) as first, client(room.link(first.token)) as second:
        assert "another page" in first.until(type="farewell")["reason"]
        first.socket.close()
        second.send("rename", name="Ben")
        host.until(
            lambda state: ("Ben", True) in [(s["name"], s["is_connected"]) for s in state.get("seats", ())]
        )
        host.send("free", token=first.token)
        assert "freed" in second.until(type="farewell")["reason"]
    with client(room.link(first.token)) as late:
        assert "unknown" in late.description
    assert [seat.owner for seat in room.game.seats] == [None] * 5


def test_bad_messages_are_refused_and_the_game_goes_on(room, host):
    act = '{"type": "act", "step": 0, "action": %s}'
    texts = [
        "",
        "{",
        "null",
        "[" * 2000,
        b"\xff\x00",
        '{"type": []}',
        '{"type": "rename", "name": "\\ud800"}',
    ]
    texts += [act % action for action in ("[1.5]", "[true]", "[NaN]", '"1"', "[]", "[50]", f"[{'9' * 400}]")]
    texts += [json.dumps({"type": "rename", "name": "x" * 25})]
    with joined(room) as ana:
        host.send("run")
        for text in texts:
            ana.socket.send(text)
            assert 0 < len(ana.refusal()) <= 200
        ana.socket.send(" " * 5000)
        with pytest.raises(ConnectionClosed, match="1009"):
            ana.until(status="ended")
    for rate in 0, 51, "5":
        host.send("pace", rate=rate)
        assert "rate" in host.refusal()
    with client(room.link(ana.token)) as ana:
        play(ana, range(3))
        assert ana.until(status="ended")["name"] == "Ana"


def test_a_failing_policy_stops_the_server_and_the_game_is_saved(tmp_path):
    def failing(observations):
        return {"worker": [[99 if game.step_number == 2 else 0] * 4]}

    game = new_game(policy=failing, rate=50)
    game.run()
    with (
        server.listen("127.0.0.1", 0) as listener,
        pytest.raises(ValueError, match="outside the action space"),
    ):
        server.Server(server.Room(game, tmp_path / "game.html", "")).play(listener)
    assert Recording.load(tmp_path / "game.npz").steps == range(3) and (tmp_path / "game.html").exists()


def test_links_name_the_machine_when_it_listens_on_every_interface(monkeypatch):
    found = [
        SimpleNamespace(family=server.socket.AF_INET, address=each) for each in ("127.0.0.1", "192.168.1.20")
    ]
    monkeypatch.setattr(server.psutil, "net_if_addrs", lambda: {"all": found})
    assert server.address("0.0.0.0", 8000) == "http://192.168.1.20:8000/"
    assert server.address("::1", 80) == "http://[::1]:80/"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "game.gif"], "should be the name of a .npz file"),
        (["--out", "taken/game.npz"], "cannot write taken/game.npz"),
        (["--rate", "nan"], "from 0.01 to 50"),
        (["--turn-seconds", "0"], "from 1 to 86,400"),
        (["--role", "workers"], "did you mean 'worker'"),
        (["--url", "example"], "should be like http://"),
        (["--host", ""], "should be an address"),
        (["--set", "n_wrokers=3"], "n_workers"),
        (["--scenario", "commons_v0"], "only for a module:factory"),
        (["old.npz"], "is a recording"),
        (["comons_v0"], "did you mean 'commons_v0'"),
    ],
)
def test_bad_options_are_refused(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server, "Server", None)
    (tmp_path / "taken").touch()
    with pytest.raises(SystemExit):
        main(["serve", "--port", "0", *arguments])
    assert message in capsys.readouterr().err


def test_a_port_in_use_is_named(capsys):
    with server.listen("127.0.0.1", 0) as taken, pytest.raises(SystemExit):
        main(["serve", "--port", port := str(taken.getsockname()[1])])
    assert f"cannot listen on --host 127.0.0.1 --port {port}" in capsys.readouterr().err


def command(lacking, *arguments):
    code = f"import sys; sys.modules[{lacking!r}] = None; from econ_baselines.cli import main; main()"
    return [sys.executable, "-c", code, "serve", "--port=0", *arguments]


@pytest.mark.slow
@pytest.mark.parametrize("package", ["starlette", "uvicorn", "websockets", "segno"])
def test_a_missing_extra_is_named(package):
    done = subprocess.run(command(package), capture_output=True, text=True, timeout=PATIENCE)
    assert done.stderr == f"error: this needs {package}: pip install '.[play]'\n"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_the_game_with_results_and_a_recording_and_torch_is_not_needed(tmp_path, name):
    arguments = command("torch", "pretrained:us_federal", "--rate=50", f"--out={tmp_path / 'class.npz'}")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    as_in_a_terminal = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # even under nohup
    with subprocess.Popen(arguments, preexec_fn=as_in_a_terminal, **pipes) as process:
        try:
            link = process.stdout.readline().split()[-1]
            assert link.startswith("http://127.0.0.1:")
            with client(link) as host:
                host.send("run")
                host.until(lambda state: state["step"] >= 5)
                process.send_signal(getattr(signal, name))
                ended = host.until(status="ended")
            _, errors = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode == 0 and "Traceback" not in errors
    assert len(ended["results"]["agents"]) == 4
    assert Recording.load(tmp_path / "class.npz").steps[-1] == ended["step"]


@pytest.mark.slow
def test_the_benchmark_plays_thirty_seats(capsys):
    with pytest.raises(SystemExit):
        main(["bench", "--json", "--seconds", "0", "--only", "live"])
    figures = json.loads(capsys.readouterr().out)["live"]
    assert figures["seats"] == 30 and all(value > 0 for value in figures.values())

import base64
import hashlib
import os
import shutil
import threading
import uuid
from collections import Counter
from concurrent.futures import wait
from pathlib import Path, PureWindowsPath

import boto3
import pytest
from botocore.retries.standard import ExponentialBackoff

from econ_baselines import S3Options, load_policy, train
from econ_baselines.runs import mirror
from econ_baselines.runs.s3 import Prefix
from runs.s3_server import Server
from runs.toy import TOY, contents, result

KEY = "arn:aws:kms:us-east-1:000000000000:key/test"


@pytest.fixture(scope="module")
def server():
    with Server().serving() as server:
        yield server


class Bucket:
    def __init__(self, server):
        self.server, self.name = server, uuid.uuid4().hex
        self.url = f"s3://{self.name}/study/run"
        self.client = boto3.client("s3", endpoint_url=server.endpoint)
        server.reset()
        self.client.create_bucket(Bucket=self.name)
        server.reset()

    def train(self, recipe=TOY, machine="here", **arguments):
        return train(
            recipe, self.url, s3=S3Options(endpoint=self.server.endpoint, local_copy=machine), **arguments
        )

    def command(self, *arguments):
        return "train", *arguments, "--out", self.url, "--s3-endpoint", self.server.endpoint

    def contents(self, prefix="study/run/"):
        entries = self.client.list_objects_v2(Bucket=self.name, Prefix=prefix).get("Contents", ())
        bodies = {
            entry["Key"]: self.client.get_object(Bucket=self.name, Key=entry["Key"]) for entry in entries
        }
        return {key.removeprefix(prefix): body["Body"].read() for key, body in bodies.items()}


@pytest.fixture
def bucket(server, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    environment = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "no_proxy": "127.0.0.1",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(ExponentialBackoff, "delay_amount", lambda self, context: 0)
    return Bucket(server)


def headers(server):
    names = "x-amz-server-side-encryption", "x-amz-server-side-encryption-aws-kms-key-id", "x-amz-acl"
    return {tuple(map(request.headers.get, names)) for request in server.writes()}


def test_a_run_carries_on_from_another_machine(bucket, server, stop_at, tmp_path, monkeypatch):
    recipe = {**TOY, "keeps_files": True}
    with monkeypatch.context() as patch:
        patch.setenv("S3_KMS_CMK_ARN_ENV", KEY)
        bucket.train(recipe, on_round=stop_at(60))
    assert server.writes()[-1].path.endswith("last_checkpoint")
    shutil.rmtree("here")
    outcome = bucket.train(None, "there", resume=True)
    assert result(outcome.folder) == result(train(recipe, "unbroken").folder)
    assert bucket.contents() == contents(outcome.folder)
    assert bucket.contents()["learner/store"] == b"120"
    assert headers(server) == {("aws:kms", KEY, "bucket-owner-full-control")}
    assert load_policy(bucket.url, s3=S3Options(endpoint=server.endpoint)).steps == 80


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], (None, None, "bucket-owner-full-control")),
        (["--s3-kms-key", KEY, "--no-s3-acl"], ("aws:kms", KEY, None)),
    ],
)
def test_every_write_has_the_headers_asked_for(
    bucket, server, econ, toy_file, monkeypatch, options, expected
):
    monkeypatch.setenv("PROFILER_S3_BUCKET", bucket.name)
    monkeypatch.setenv("PROFILER_S3_PREFIX", "profiles/")
    assert econ(*bucket.command(toy_file, "--profile", *options)).code == 0
    assert headers(server) == {expected}
    assert bucket.contents() == contents(Path("runs/s3", bucket.name, "study/run"))
    assert set(bucket.contents("profiles/")) == {
        f"{kind}_worker_profiler.pstats" for kind in ("rollout", "training")
    }


def test_a_server_that_refuses_the_newer_checksums_will_do(bucket, server, stop_at, unbroken):
    server.fault = lambda request: 400 if "checksum" in str(request.headers).lower() else None
    bucket.train(on_round=stop_at(60))
    assert result(bucket.train(None, "there", resume=True).folder) == unbroken
    last = server.writes()[-1]
    server.reset()
    digest = hashlib.md5(bucket.contents()[last.path.partition("study/run/")[2]]).digest()
    assert base64.b64decode(last.headers["Content-MD5"]) == digest


def test_a_key_with_a_backslash_is_not_downloaded(bucket, stop_at, caplog):
    bucket.train(on_round=stop_at(60))
    key = r"learner/a\..\..\..\outside"
    bucket.client.put_object(Bucket=bucket.name, Key=f"study/run/{key}", Body=b"other")
    assert contents(bucket.train(None, "there", resume=True).folder).keys() == contents(Path("here")).keys()
    assert f"{key} stays in S3" in caplog.text


@pytest.mark.parametrize("prefix", [r"a\..\..\b", "C:/b"])
def test_on_windows_no_prefix_leads_out_of_the_local_copies(bucket, server, monkeypatch, prefix):
    monkeypatch.setattr("econ_baselines.runs.s3.PurePath", PureWindowsPath)
    Prefix(bucket.url, S3Options(endpoint=server.endpoint))
    with pytest.raises(ValueError, match="should have the form"):
        Prefix(f"s3://{bucket.name}/{prefix}", S3Options(endpoint=server.endpoint))


@pytest.mark.parametrize("fault", [500, "drop"])
def test_a_request_is_retried_five_times(bucket, server, fault):
    remote = Prefix(bucket.url, S3Options(endpoint=server.endpoint))
    assert remote._client.meta.config.connect_timeout == 120
    server.fault = lambda request: fault if len(server.requests) <= 5 else None
    remote.write("a", b"kept")
    assert bucket.contents() == {"a": b"kept"}
    server.reset()
    server.fault = lambda request: fault
    with pytest.raises(OSError, match=bucket.url):
        remote.write("b", b"lost")
    assert len(server.requests) == 6


def test_flaky_service_loses_nothing(bucket, server, stop_at, unbroken):
    seen = Counter()

    def flaky(request):
        seen[request.method, request.path] += 1
        first = "drop in the body" if request.method == "GET" and "run/" in request.path else "drop"
        return {1: first, 2: 500}.get(seen[request.method, request.path])

    server.fault = flaky
    bucket.train(on_round=stop_at(60))
    outcome = bucket.train(None, "there", resume=True)
    assert result(outcome.folder) == unbroken
    assert bucket.contents() == contents(outcome.folder)


def test_an_outage_that_lasts_is_reported_and_resume_uploads_the_rest(
    bucket, server, econ, toy_file, unbroken
):
    server.fault = lambda request: 500
    done = econ(*bucket.command(toy_file, "--s3-local-copy", "here"))
    assert done.code == 1
    assert "warning: not uploaded yet" in done.err
    assert done.err.splitlines()[-1].startswith(
        "error: not uploaded yet: run.json, recipe.yaml, metrics.jsonl"
    )
    assert result(Path("here")) == unbroken
    server.reset()
    assert econ(*bucket.command("--resume", "--s3-local-copy", "here")).code == 0
    assert bucket.contents() == contents(Path("here"))


def test_training_does_not_wait_for_a_server_that_hangs(bucket, server, monkeypatch):
    monkeypatch.setattr(mirror, "PATIENCE_SECONDS", 0.01)
    trained, in_time = threading.Event(), []
    server.fault = lambda request: in_time.append(trained.wait(30))
    outcome = bucket.train(on_round=lambda steps, total: steps == total and trained.set())
    assert set(in_time) == {True}
    assert bucket.contents() == contents(outcome.folder)


def test_profiles_that_cannot_be_uploaded_are_reported(bucket, server, monkeypatch):
    monkeypatch.setenv("PROFILER_S3_BUCKET", "absent")
    with pytest.raises(OSError, match=r"not uploaded yet: rollout_worker_profiler.*NoSuchBucket"):
        train(TOY, "run", profile=True, s3=S3Options(endpoint=server.endpoint))
    assert Path("run/training_worker_profiler.pstats").exists()


def test_a_run_in_s3_is_never_overwritten(bucket, server):
    bucket.train()
    before = bucket.contents()
    with pytest.raises(ValueError, match="already holds a run"):
        bucket.train(machine="there")
    server.fault = lambda request: 500 if "list-type" in request.args else None
    with pytest.raises(OSError, match=r"not uploaded yet.*holds another run"):
        bucket.train(machine="there", settings={"seed": 1})
    server.reset()
    with pytest.raises(ValueError, match="holds another run"):
        bucket.train(None, "there", resume=True)
    assert bucket.contents() == before


def test_the_copy_that_has_come_further_wins(bucket, stop_at, unbroken, monkeypatch):
    start = mirror._in_background
    monkeypatch.setattr(mirror, "_in_background", lambda work: wait([start(work)]).done.pop())

    def overtake(steps, total):
        if steps == 20:
            bucket.train(None, "there", resume=True)
        stop_at(40)(steps, total)

    bucket.train(on_round=stop_at(20))
    with pytest.raises(OSError, match=r"another machine has taken .* to step 120"):
        bucket.train(None, resume=True, on_round=overtake)
    assert bucket.contents()["last_checkpoint"] == unbroken[0]
    assert (
        result(bucket.train(None, resume=True, on_round=lambda *_: pytest.fail("trained")).folder) == unbroken
    )


def test_a_damaged_checkpoint_in_s3_leaves_the_local_copy_whole(bucket, stop_at):
    folder = bucket.train(on_round=stop_at(60)).folder
    before = contents(folder)
    bucket.client.put_object(
        Bucket=bucket.name, Key="study/run/last_checkpoint", Body=before["last_checkpoint"][:-5]
    )
    with pytest.raises(ValueError, match=f"{bucket.url}/last_checkpoint is truncated"):
        bucket.train(None, resume=True)
    assert contents(folder) == before


def test_listings_are_paged_and_other_objects_stay_where_they_are(bucket, server, stop_at, monkeypatch):
    bucket.train(on_round=stop_at(60))
    for name in "a/last_checkpoint", "b.txt":
        bucket.client.put_object(Bucket=bucket.name, Key=f"study/run/{name}", Body=b"other")
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    steps = []
    folder = bucket.train(None, "there", resume=True, on_round=lambda step, total: steps.append(step)).folder
    assert steps == [60, 80, 100, 120]
    assert sum("continuation-token" in request.args for request in server.requests) == 3
    assert contents(folder).keys() == contents(Path("here")).keys()


@pytest.mark.parametrize(
    ("out", "message"),
    [("s3://absent/run", "NoSuchBucket"), ("s3://", "form"), ("s3:/a/b", "form"), ("s3://a/../b", "form")],
)
def test_a_wrong_address_is_refused_before_training(bucket, server, econ, toy_file, out, message):
    done = econ("train", toy_file, "--out", out, "--s3-endpoint", server.endpoint)
    assert (done.code, len(done.err.splitlines())) == (1, 1)
    assert message in done.err

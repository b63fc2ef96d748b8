"""Servers that are slow, busy, strict or broken, for asking and for judging."""

import socket
import threading
import time
from email.utils import formatdate

import pytest

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.inference.asking import ask, ask_all
from cuelens.core.inference.backends.servers import client
from cuelens.core.inference.backends.servers.address import checked_url, key_for
from cuelens.core.inference.judging import judge_all
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.scoring.judge_replies import parse_judge_reply
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.progress import ProgressReporter
from tests.support.asking import QUIET, answer_of, tried
from tests.support.servers import Scripted, error

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    waits = []
    monkeypatch.setattr(client, "_sleep", lambda seconds, _: waits.append(seconds))
    return waits


def test_several_requests_are_under_way_at_once_and_no_more(study, runner, served, server):
    runner.limits.at_once, pair, under_way, most = 2, threading.Barrier(2, timeout=30), [], []

    def reply(_):
        under_way.append(1)
        pair.wait()
        most.append(len(under_way))
        pair.wait()
        under_way.pop()
        return "B"

    server.reply = reply
    assert len(list(ask_all(study, runner, Setup(served, 1), [1, 2, 3, 4], QUIET))) == 4
    assert most == [2] * 4


def test_a_busy_server_is_tried_again_after_longer_and_longer_waits(study, runner, served, server, short_waits):
    replies = iter([(503, {}), (500, b"oops"), (429, {}, {"Retry-After": 30}), "B"])
    server.reply = lambda _: next(replies)
    assert answer_of(study, "count", ask(study, runner, Setup(served, 0), 1, QUIET).name).response == "B"
    assert short_waits[0] < short_waits[1] < short_waits[2] == 30


def test_a_date_in_retry_after_is_waited_for(study, runner, served, server, short_waits):
    replies = iter([(429, {}, {"Retry-After": formatdate(time.time() + 300, usegmt=True)}), "B"])
    server.reply = lambda _: next(replies)
    ask(study, runner, Setup(served, 0), 1, QUIET)
    assert short_waits == [pytest.approx(300, abs=60)]


def test_the_time_out_is_for_the_whole_reply_and_ends_one_that_drips(study, runner, served, server):
    hung_up = threading.Event()

    def drip():
        try:
            while True:
                yield b" "
                time.sleep(0.02)
        finally:
            hung_up.set()

    runner.limits.timeout, server.reply = 0.3, lambda _: (200, drip())
    with pytest.raises(CueLensError, match=r"no whole reply within 0\.3 s"):
        ask(study, runner, Setup(served, 0), 1, QUIET)
    assert hung_up.wait(30)


def test_one_that_refuses_probabilities_is_asked_without_from_then_on(study, runner, served, server):
    server.reply = lambda request: (400, {"error": "no logprobs"}) if "logprobs" in request.body else "B"
    assert [tried(study, runner, served, "count", "blind").probabilities for _ in range(2)] == [None, None]
    assert ["logprobs" in request.body for request in server.requests] == [True, False, False]


def test_the_key_is_sent_and_is_in_no_message_or_file(study, runner, served, server, monkeypatch):
    monkeypatch.setenv("CUELENS_API_KEY", "made-up-key")
    ask(study, runner, Setup(served, 0), 1, QUIET)
    server.reply = lambda request: (500, {"error": f"cannot use {request.headers['Authorization']}"})
    (verdict, *_) = judge_all(study, runner, served, [4], QUIET)
    assert server.requests[0].headers["Authorization"] == "Bearer made-up-key" and "Bearer [key]" in verdict["reason"]
    assert "127.0.0.1" not in verdict["reason"] + verdict["judge"]
    assert b"made-up-key" not in study.path.read_bytes()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, {}), "CUELENS_API_KEY"),
        (error(403, "Invalid API key"), "CUELENS_API_KEY"),
        (error(402, "Insufficient credits"), "credits"),
        (error(429, "You exceeded your quota", code="insufficient_quota"), "quota"),
        (error(500, "image input is not supported - hint: provide the mmproj"), "image input is not supported"),
        ((429, {}, {"Retry-After": 7200}), "left for 2.0 h"),
        ((404, {}), "the model's name"),
        ((307, {}, {"Location": "/other"}), "answered 307"),
    ],
)
def test_a_server_that_will_not_serve_ends_the_batch_at_once(study, runner, served, server, reply, cause):
    runner.limits.at_once, server.reply = 1, lambda _: reply
    with pytest.raises(ModelUnavailable, match=cause):
        list(ask_all(study, runner, Setup(served, 0), [1, 2, 3], QUIET))
    assert len(server.requests) == 1 and len(study.catalog.runs) == 6


def test_one_that_is_not_running_is_named(study, runner):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(ModelUnavailable, match="cannot be reached: Connection refused"):
            ask(study, runner, Setup(Model("m", server=f"127.0.0.1:{unused.getsockname()[1]}"), 0), 1, QUIET)


@pytest.mark.parametrize(
    "address",
    [
        "ftp://host", "http://", "http://host:secret", "http://me:secret@host/v1", "host/v1?key=secret",
        "http://me:12/secret@host/v1", "http://host/v1;key=secret", "http://host/sk-secret0123456789abc/v1",
        "http://host/the-secret-of-this-test/v1", "http://host/v1 secret",
    ],
)  # fmt: skip
def test_an_address_that_is_none_or_holds_a_key_is_refused_without_being_quoted(address, monkeypatch):
    monkeypatch.setenv("CUELENS_API_KEY", "the-secret-of-this-test")
    with pytest.raises(CueLensError, match="address") as caught:
        checked_url(address)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("https://api.openai.com/v1", "for-openai"),
        ("HTTPS://API.OpenAI.com:443", "for-openai"),
        ("http://api.openai.com/v1", "for-others"),
        ("api.openai.com", "for-others"),
        ("https://api.openai.com:8443/v1", "for-others"),
        ("https://api.openai.com.example/v1", "for-others"),
        ("https://example.test/api.openai.com/v1", "for-others"),
        ("https://example.test#api.openai.com/", "for-others"),
    ],
)
def test_only_openai_over_https_would_get_the_key_for_openai(address, key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    assert key_for(address) == ("for-openai" if key == "for-openai" else "")
    monkeypatch.setenv("CUELENS_API_KEY", "for-others")
    assert key_for(address) == key


def test_another_server_is_not_sent_the_key_for_openai(study, runner, served, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    ask(study, runner, Setup(served, 0), 1, QUIET)
    assert "Authorization" not in server.requests[0].headers


def test_nothing_that_the_environment_sets_for_openai_reaches_another_server(
    study, runner, served, server, monkeypatch
):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: for-openai\nUser-Agent: for-openai\nX-Team: for-openai")
    ask(study, runner, Setup(served, 0), 1, QUIET)
    headers = server.requests[0].headers
    assert set(headers) == {"Host", "Content-Type", "Content-Length", "User-Agent"} and "for-openai" not in str(headers)


def test_no_proxy_or_other_address_in_the_environment_is_used(study, runner, served, server, monkeypatch):
    with Scripted() as elsewhere:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, elsewhere.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        ask(study, runner, Setup(served, 0), 1, QUIET)
        elsewhere.shutdown()
    assert (len(server.requests), elsewhere.requests) == (1, [])


def test_a_connection_that_breaks_is_tried_again_and_fails_only_its_question(study, runner, served, server):
    def hang_up(_):
        raise ConnectionResetError

    server.reply = hang_up
    with pytest.raises(CueLensError, match="broke off the connection") as caught:
        ask(study, runner, Setup(served, 0), 1, QUIET)
    assert len(server.requests) == 5 and not isinstance(caught.value, ModelUnavailable)


def test_the_ollama_backend_asks_no_other_server(study, runner, server):
    with pytest.raises(ModelUnavailable, match="does not answer as Ollama does"):
        ask(study, runner, Setup(Model("m", server=server.url, backend="ollama"), 0), 1, QUIET)
    assert server.requests == []


def test_a_key_that_no_header_can_hold_is_refused_without_being_quoted(study, runner, served, monkeypatch):
    monkeypatch.setenv("CUELENS_API_KEY", "secret\nline")
    with pytest.raises(CueLensError, match="CUELENS_API_KEY holds a line break") as caught:
        ask(study, runner, Setup(served, 0), 1, QUIET)
    assert "secret" not in str(caught.value)


def test_a_service_that_drops_sound_is_refused_by_its_address_alone(runner):
    model = Model("claude", server="https://api.anthropic.com/v1/")
    with pytest.raises(ModelUnavailable, match="drops sound"):
        runner.fit_setup(Setup(model, audio=True), QUIET)
    assert runner.fit_setup(Setup(model), QUIET) == Setup(model)


def test_cancelling_does_not_wait_for_the_server(study, runner, served, server):
    release = threading.Event()
    server.reply = lambda _: release.wait(60) and "B"
    with pytest.raises(Cancelled):
        ask(study, runner, Setup(served, 0), 1, ProgressReporter(cancelled=lambda: bool(server.requests)))
    assert not release.is_set() and len(study.catalog.runs) == 6
    release.set()


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("It means the same.\nVerdict: right", "right"),
        ("Another object.\n\n**Verdict:** Wrong.", "wrong"),
        ("<think>Verdict: wrong?</think>Fine. Verdict: correct", "right"),
        ('{"explanation": "Same", "correct": true}', "right"),
        ("No, it names a ball.", "wrong"),
        ("yes", "right"),
        *(
            (reply, "judge_failed")
            for reply in (
                "", "Verdict: rigth", "Verdict: CI", "Verdict: right or wrong", "Verdict: no idea",
                "No doubt it is fine", "Yes. Verdict: wrong", "Right hand is raised", "!" * 50,
                "<think>Verdict: wrong.", "Verdict: not correct",
            )
        ),
    ],
)  # fmt: skip
def test_only_one_clear_verdict_is_a_verdict(reply, outcome):
    assert parse_judge_reply(reply)[0] == outcome


def test_a_judge_follows_the_rubric_and_does_not_judge_twice(study, runner, server):
    def judge(rubric=None):
        return [
            (v["run"], v["verdict"], v["reason"])
            for v in judge_all(study, runner, Model("", server=server.url), [1, 4], QUIET, rubric)
        ]

    runner.limits.at_once = 1
    server.reply = lambda request: "Not resting.\nVerdict: wrong" if "For fun" in request.prompt else "Verdict: right"
    assert judge() == [("alpha", "wrong", "Not resting."), ("judged", "right", "Verdict: right")]
    assert server.requests[0].body["model"] == "only-one" and "- They are tired\n- To rest" in server.requests[0].prompt
    assert [row["verdict"] for row in study.rows("id:why")] == ["wrong", "missing", "right"]
    assert judge() == [] and len(judge("Be {kind}.")) == 2 and "Be {kind}." in server.requests[-1].prompt


@pytest.mark.parametrize("failure", ["babbles", "fails", "hangs", "gives no JSON"])
def test_a_judge_that_fails_never_makes_an_answer_wrong_and_is_asked_again(study, runner, served, server, failure):
    release, runner.limits.timeout = threading.Event(), 0.3 if failure == "hangs" else 60
    replies = {"babbles": "The the the", "fails": (500, {}), "gives no JSON": (200, b"<html>")}
    server.reply = lambda _: replies.get(failure) or (release.wait(60) and "Verdict: wrong")
    assert [verdict["verdict"] for verdict in judge_all(study, runner, served, [4], QUIET)] == ["judge_failed"] * 2
    assert [row["verdict"] for row in study.rows("id:why")] == ["judge_failed", "missing", "right"]
    release.set()
    runner.limits.timeout, server.reply = 60, lambda _: "Verdict: right"
    assert [verdict["verdict"] for verdict in judge_all(study, runner, served, [4], QUIET)] == ["right"] * 2

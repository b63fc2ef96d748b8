"""Replies that are cut off, withheld, empty or refused, from a scripted server that behaves as hosted services do."""

import numpy as np
import pytest

from cuelens.core.analysis import analyse
from cuelens.core.errors import CueLensError
from cuelens.core.inference.asking import ask, ask_all
from cuelens.core.inference.backends.servers import client
from cuelens.core.inference.judging import judge_all
from cuelens.core.inference.message import SOUND_RATE, Message
from cuelens.core.inference.model import Model
from cuelens.core.inference.setup import Setup
from cuelens.core.inference.tries import is_original_model, promote
from cuelens.core.records import Reply
from cuelens.core.study import Study, answer_writing, questions, runs
from cuelens.core.study.answer_writing import NewAnswer
from cuelens.core.workers.errors import ModelUnavailable, QuestionRejected
from tests.support.asking import QUIET, answer_of, tried
from tests.support.servers import Scripted, ended, error, with_logprobs
from tests.support.studies import cli_json

pytestmark = pytest.mark.slow

RAMBLING = "B, since " + "".join(f"reason {number} holds, " for number in range(1000))


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(client, "_sleep", lambda *_: None)


@pytest.fixture
def batch(study, runner, served):
    """Asks some questions without video, and gives each stored answer's verdict and finish."""

    def batch(rows=(1,), **changes):
        asked = ask_all(study, runner, Setup(served, 0, **changes), rows, QUIET)
        return [(row["verdict"], row["finish"]) for row in asked]

    runner.limits.at_once = 1
    return batch


def limits(server):
    return [request.body["max_tokens"] for request in server.requests]


def needing(tokens, text, cut):
    return lambda request: ended(text, "stop") if request.body["max_tokens"] >= tokens else cut


def last_answer(study, question="count"):
    return answer_of(study, question, study.catalog.runs[-1].name)


@pytest.mark.parametrize(
    "cut",
    [
        ended(None, "length"),
        ended("", "length", reasoning_content="It may be A"),
        ended(f"<think>{RAMBLING}", "length"),
        ended("The answer is A, or", "MAX_TOKENS"),
    ],
)
def test_a_model_that_thinks_is_asked_again_with_more_and_then_starts_there(batch, study, server, cut):
    server.reply = needing(5000, "B", cut)
    assert batch([1, 2]) == [("right", "stop"), ("wrong", "stop")]
    assert limits(server) == [1024, 4096, 16_384, 16_384]
    fields = last_answer(study).fields
    assert (fields["new_tokens"], fields["prompt_tokens"]) == (16_384, 40)


def test_a_reply_that_stays_cut_off_is_kept_but_neither_scored_nor_judged(batch, study, runner, served, server):
    server.reply = lambda _: ended(RAMBLING, "length")
    assert batch([1, 4]) == [("unparsed", "length")] * 2 and limits(server) == [1024, 4096] * 2
    run = study.catalog.runs[-1]
    assert [(e["correct"], e["unscored"]) for e in study.score() if e["run"] == run.name] == [(0, 2)]
    assert list(judge_all(study, runner, served, [4], QUIET, runs=[run])) == []
    findings = analyse(study, "audit", runs=[run.name])["findings"]
    assert {row["question"] for row in findings if row["check"] == "cut_off"} == {"count", "why"}
    assert batch([1, 4]) == []


def test_a_reply_that_ends_in_a_loop_is_given_no_more_tokens(batch, server):
    server.reply = lambda _: ended("B. Two." + "\n\nExplanation:" * 300, "length")
    assert batch() == [("unparsed", "length")] and limits(server) == [1024]


def test_a_limit_that_is_set_holds_and_a_higher_one_asks_only_the_cut_replies_again(batch, study, server):
    server.reply = lambda r: needing(100, "B", ended("B or", "length"))(r) if "squats" in r.prompt else "C"
    assert batch([1, 2], max_tokens=8) == [("unparsed", "length"), ("right", "stop")]
    assert batch([1, 2], max_tokens=8) == []
    assert batch([1, 2], max_tokens=50) == [("unparsed", "length")]
    assert batch([1, 2]) == [("right", "stop")]
    assert limits(server) == [8, 8, 50, 1024] and len(study.catalog.runs) == 7


def test_a_cut_try_stays_unscored_when_it_is_promoted(study, runner, served, server):
    server.reply = lambda _: ended("B", "length")
    attempt = tried(study, runner, served, "count", "blind", max_tokens=1)
    assert (attempt.label, attempt.assessment.final.outcome) == ("At most 1 token", "unparsed")
    run = promote(study, attempt)
    assert [(row["verdict"], row["finish"]) for row in study.rows() if row["run"] == run.name] == [
        ("unparsed", "length")
    ]


def test_the_commands_take_a_token_limit_and_print_the_finish(sample, server):
    server.reply = lambda _: ended("Verdict: right", "length")
    flags = ("--server", server.url, "--model", "m", "--max-tokens", 7)
    (asked,) = cli_json("ask", sample, "--no-video", "--where", "id:count", *flags)
    (attempt,) = cli_json("try", sample, "count", "--run", "blind", *flags)
    (verdict,) = cli_json("judge", sample, "--run", "alpha", *flags)
    assert (asked["finish"], attempt["finish"], verdict["verdict"]) == ("length", "length", "judge_failed")
    assert limits(server) == [7, 7, 7]


@pytest.mark.parametrize(
    "words",
    [
        "max_tokens is too large: {}. This model supports at most 600 completion tokens",
        "'max_tokens' or 'max_completion_tokens' is too large: {}. This model's maximum context length is 640 tokens",
        "This model's maximum context length is 640 tokens. However, you requested {} tokens",
    ],
)
def test_a_limit_that_the_model_has_no_room_for_is_lowered(batch, study, server, words):
    server.reply = lambda r: error(400, words.format(n)) if (n := r.body["max_tokens"]) > 600 else "B"
    assert batch() == [("right", "stop")] and last_answer(study).fields["new_tokens"] == 512


def test_a_judge_that_is_cut_off_is_asked_again_with_more(study, runner, served, server):
    server.reply = needing(2000, "Verdict: wrong", ended("Verdict: right", "length"))
    assert [verdict["verdict"] for verdict in judge_all(study, runner, served, [4], QUIET)] == ["wrong"] * 2


def test_a_judge_whose_reply_is_withheld_has_failed(study, runner, served, server):
    server.reply = lambda _: ended("Verdict: right", "content_filter")
    assert [verdict["verdict"] for verdict in judge_all(study, runner, served, [4], QUIET)] == ["judge_failed"] * 2


@pytest.mark.parametrize(
    "failure",
    [
        ended(None, "stop"),
        ended(" ", None),
        ended(None, "stop", reasoning="So B"),
        ended("B", "error"),
        error(200, "Upstream failed"),
        error(200, "Provider is down", code=502),
        (200, {"choices": [{"message": {"content": "B"}, "error": {"message": "Disconnected"}}]}),
        (200, {"choices": []}),
        error(403, "This model requires moderation and your input was flagged", code=403),
        error(403, "Forbidden"),
    ],
)
def test_a_failure_is_not_stored_spares_the_other_questions_and_is_asked_again(batch, study, server, failure):
    server.reply = lambda request: failure if "squats" in request.prompt else "C"
    with pytest.raises(CueLensError, match="failed on 1 question"):
        batch([1, 2])
    assert [(e["correct"], e["total"]) for e in study.score() if "server" in e["run"]] == [(1, 1)]
    server.reply = lambda _: "B"
    assert batch([1, 2]) == [("right", "stop")]


@pytest.mark.parametrize(
    "reply",
    [
        ended(None, "content_filter"),
        ended("B", "content_filter"),
        ended(None, "stop", refusal="No."),
        error(400, "The prompt triggered the content management policy", code="content_filter", param="prompt"),
    ],
)
def test_a_reply_that_a_filter_withheld_is_refused_whatever_the_kind_of_question(batch, server, reply):
    server.reply = lambda _: reply
    assert batch([1, 4]) == [("refused", "content_filter")] * 2 and batch([1, 4]) == []


def test_questions_that_are_always_rejected_never_keep_a_batch_from_the_rest(batch, study, server):
    server.reply = lambda request: "To rest" if "stop" in request.prompt else error(403, "Input was flagged")
    with pytest.raises(CueLensError, match="failed on 3 questions"):
        batch([1, 2, 3, 4])
    assert last_answer(study, "why").response == "To rest"


@pytest.mark.parametrize(("failure", "count"), [(error(400, "Too many images"), 20), (error(500, "Broken"), 3)])
def test_a_batch_in_which_nothing_works_ends_early(study_of, runner, served, server, failure, count):
    path = study_of({"q.csv": "id,question,answer\n" + "".join(f"{n},What is {n}?,it\n" for n in range(30))})
    runner.limits.at_once, server.reply = 1, lambda _: failure
    with Study(path) as study, pytest.raises(CueLensError, match=f"That is {count} in a row"):
        list(ask_all(study, runner, Setup(served, 0), range(1, 31), QUIET))


def test_what_the_first_release_stored_for_failures_is_asked_again(batch, study, served, server):
    setup = Setup(served, 0)
    settings = {name: value for name, value in setup.settings.items() if name != "server_id"} | {"server": server.url}
    stored = {
        1: ("", server.url),
        2: ("<think>The left", server.url),
        3: ("joy", "http://other/v1"),
        4: ("Tired", server.url),
    }
    with study.transaction():
        run = runs.add(study.db, setup.run_name, "model", "", settings)
        for row, (response, address) in stored.items():
            fields = {"setup": setup.as_dict(), "new_tokens": 128, "server": address}
            revision = questions.load(study.db, [row])[row].revision
            answer_writing.add_answer(study, run, NewAnswer(row, revision, Reply(response, fields=fields)))
    assert len(batch([1, 2, 3, 4])) == 3 and len(study.catalog.runs) == 7
    assert [row["response"] for row in study.rows() if row["run"] == run.name] == ["A", "A", "A", "Tired"]


def test_what_the_first_release_asked_ollama_with_several_frames_is_asked_again(study, runner, served, server):
    setup = Setup(served, 8)
    settings = {name: value for name, value in setup.settings.items() if name != "server_id"} | {"server": server.url}
    with study.transaction():
        run = runs.add(study.db, setup.run_name, "model", "", settings)
        reply = Reply("B", frames=tuple(range(8)), fields={"server": server.url, "revision": "fp_ollama"})
        answer_writing.add_answer(study, run, NewAnswer(1, questions.load(study.db, [1])[1].revision, reply))
    assert [len(list(ask_all(study, runner, setup, [1], QUIET))) for _ in range(2)] == [1, 0]


def reasoning_model(request):
    """Gives the errors of OpenAI's reasoning models to all but the model called plain."""
    body = request.body
    if body["model"] == "plain":
        return with_logprobs("B", B=0.9)
    if "chat_template_kwargs" in body:
        return error(400, "Unknown parameter: 'chat_template_kwargs'.", param="chat_template_kwargs")
    if "max_tokens" in body:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in body:
        return error(400, "Unsupported value: only the default (1) is supported.", param="temperature")
    if body.get("reasoning_effort") in ("none", "minimal"):
        return error(400, "Unsupported value: 'reasoning_effort' does not support it with this model.")
    return error(403, "You are not allowed to request logprobs from this model") if "logprobs" in body else "B"


def test_each_model_is_sent_what_it_takes_and_the_answer_records_that(batch, study, runner, server):
    server.reply = reasoning_model
    assert batch([1], thinking=False) == [("right", "stop")]
    assert last_answer(study).fields["request"] == {"max_completion_tokens": 1024, "reasoning_effort": "low"}
    server.requests.clear()
    assert batch([2], thinking=False) == [("wrong", "stop")] and len(server.requests) == 1
    ask(study, runner, Setup(Model("plain", server=server.url), 0), 1, QUIET)
    plain = last_answer(study)
    assert plain.fields["request"]["temperature"] == 0 and plain.probabilities["B"] == 1


@pytest.mark.parametrize(
    ("parameter", "refusal"),
    [
        ("logprobs", error(403, "Log probabilities are not available with this API key.")),
        ("logprobs", error(403, "Forbidden")),
        ("max_tokens", error(400, "This model takes max_completion_tokens.")),
    ],
)
def test_a_parameter_is_left_out_however_its_refusal_is_worded(batch, server, parameter, refusal):
    server.reply = lambda request: refusal if parameter in request.body else "B"
    assert batch([1]) == [("right", "stop")]


def test_an_error_that_says_the_limit_was_reached_is_a_cut_reply(batch, server):
    cut = error(400, "Could not finish the message because max_tokens or model output limit was reached.")
    server.reply = lambda request: "B" if request.body["max_tokens"] > 2000 else cut
    assert batch([1]) == [("right", "stop")]


def test_two_addresses_with_one_name_are_two_runs_and_two_judges(study, runner, server):
    with Scripted() as other:
        other.reply = lambda _: "B"
        models = [Model("m", server=url) for url in (server.url, other.url, server.url.removesuffix("v1"))]
        assert [len(list(ask_all(study, runner, Setup(model, 0), [1], QUIET))) for model in models] == [1, 1, 0]
        server.reply = other.reply = lambda _: "Verdict: right"
        assert [len(list(judge_all(study, runner, model, [4], QUIET))) for model in models] == [2, 2, 0]
        first = answer_of(study, "count", "m no video, on a server")
        assert [is_original_model(study, first, model) for model in models] == [True, False, True]
        other.shutdown()
    assert [(row["run"], row["response"]) for row in study.rows() if "server" in row["run"]] == [
        ("m no video, on a server", "A"),
        ("m no video, on a server (2)", "B"),
    ]


@pytest.mark.parametrize(
    ("prompt", "has_probabilities"),
    [
        ("{question}", False),
        ("{question} A or B?", False),
        ("{question} Is it one, two or three?", False),
        ("{question}\n{options}", True),
        ("{question} (A) One (B) Two (C) Three", True),
    ],
)
def test_only_a_prompt_that_shows_the_options_gives_their_probabilities(
    study, runner, served, server, prompt, has_probabilities
):
    server.reply = lambda _: with_logprobs("B", A=0.2, B=0.6)
    attempt = tried(study, runner, served, "count", "blind", prompt=prompt)
    assert attempt.probabilities == ({"A": 0.25, "B": 0.75, "C": 0} if has_probabilities else None)


def test_probabilities_that_the_first_release_kept_for_options_never_shown_are_left_out(study):
    run, revision = study.catalog.find_run("blind"), questions.load(study.db, [1])[1].revision
    for prompt, expected in (("How many?", None), ("How many?\nA. one\nB. two\nC. three", {"B": 1})):
        reply = Reply("B", prompt=prompt, fields={"probabilities": {"B": 1}})
        answer_writing.add_answer(study, run, NewAnswer(1, revision, reply))
        assert answer_of(study, "count", "blind").probabilities == expected


@pytest.mark.parametrize("most", [30, 300])
def test_a_sound_that_the_served_model_cuts_is_refused_and_one_that_it_hears_is_recorded(runner, served, server, most):
    def reply(request):
        seconds = len(request.parts[0]["input_audio"]["data"]) * 3 / 4 / 2 / SOUND_RATE
        return 200, ended("B", "stop")[1] | {"usage": {"prompt_tokens": 10 + int(25 * min(seconds, most))}}

    def heard(seconds):
        return runner.answer(served, Message("Hm", sound=np.zeros(seconds * SOUND_RATE, np.int16)), QUIET).sound_seconds

    server.reply = reply
    with pytest.raises(QuestionRejected, match=f"for {most + 10} s of sound than for {most} s"):
        heard(most + 10)
    if most > 30:
        assert (heard(100), heard(40), len(server.requests)) == (100, 40, 5)


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0}])
def test_a_long_sound_is_refused_where_no_tokens_show_that_it_was_heard(runner, served, server, usage):
    server.reply = lambda _: (200, ended("B", "stop")[1] | {"usage": usage})
    assert runner.answer(served, Message("Hm", sound=np.zeros(30 * SOUND_RATE, np.int16)), QUIET).response == "B"
    with pytest.raises(QuestionRejected, match="counts no tokens"):
        runner.answer(served, Message("Hm", sound=np.zeros(40 * SOUND_RATE, np.int16)), QUIET)


def test_a_judge_is_given_the_whole_of_a_long_reply(study_of, runner, served, server):
    path = study_of({"run.csv": f"id,question,answer,response\n1,What is it?,A box,A box. {'It is big. ' * 900}\n"})
    with Study(path) as study:
        list(judge_all(study, runner, served, [1], QUIET))
    assert "Reply: A box. It is big." in server.requests[0].prompt


def test_ollama_behind_a_proxy_that_hides_its_own_interface_is_sent_no_frames_unchecked(study, runner, served, server):
    server.reply = lambda _: (200, ended("B", "stop")[1] | {"system_fingerprint": "fp_ollama"})
    with pytest.raises(ModelUnavailable, match="is Ollama"):
        ask(study, runner, Setup(served, 8), 1, QUIET)
    assert answer_of(study, "count", ask(study, runner, Setup(served, 0), 1, QUIET).name).response == "B"

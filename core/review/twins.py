"""Runs that two studies know by different ids, as when their files differ only in line ends."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ..study import Study, runs
from ..study.edits import Target, rows_of
from .bundles import Dossier, Head, Logged

Chunks = Callable[[], Iterable[list[Dossier]]]


def twins_of(study: Study, head: Head, chunks: Chunks, names: dict[str, str]) -> dict[str, str]:
    """By the other's uid, this study's for each imported run with one name and the same replies in both."""
    known = runs.load(study.db, removed=None)
    imported = {row for (row,) in study.db.execute("SELECT run FROM run_sources")}
    by_name = {(run.name, run.kind): run for run in known if run.uid not in head.runs and run.row in imported}
    uids = {run.uid for run in known}
    theirs = {uid: own for uid, own in head.runs.items() if uid not in uids and own[-1]}
    pairs = {uid: run for uid, own in theirs.items() if (run := by_name.get((own[0], own[1])))}
    agree: dict[str, bool] = {}
    for chunk in chunks() if pairs else ():
        rows = rows_of(study.db, (Target(names[dossier.dataset], dossier.id) for dossier in chunk))
        for dossier in chunk:
            for (uid, repeat), attempts in dossier.answers.items():
                if uid in pairs and (row := rows.get((names[dossier.dataset], dossier.id))):
                    found = study.db.execute(
                        "SELECT response FROM answers WHERE run = ? AND question = ? AND repeat = ?",
                        (pairs[uid].row, row, repeat),
                    )
                    if said := {tuple(response.split()) for (response,) in found}:
                        same = any(tuple(attempt.content[0].split()) in said for attempt in attempts)
                        agree[uid] = agree.get(uid, True) and same
    return {uid: pairs[uid].uid for uid, same in agree.items() if same}


def renamed(head: Head, chunks: Chunks, twins: dict[str, str]) -> tuple[Head, Chunks]:
    def edit(own: Logged) -> Logged:
        for old, new in twins.items():  # sets, stars and reels name runs too
            own = own._replace(value=own.value.replace(old, new), prior=own.prior and own.prior.replace(old, new))
        return own._replace(run=twins.get(own.run or "", own.run))

    def dossier(own: Dossier) -> Dossier:
        answers = {(twins.get(uid, uid), repeat): attempts for (uid, repeat), attempts in own.answers.items()}
        return replace(own, answers=answers, edits=list(map(edit, own.edits)))

    def new_chunks() -> Iterator[list[Dossier]]:
        return (list(map(dossier, chunk)) for chunk in chunks())

    own_runs = {twins.get(uid, uid): run for uid, run in head.runs.items()}
    return replace(head, runs=own_runs, edits=list(map(edit, head.edits))), new_chunks

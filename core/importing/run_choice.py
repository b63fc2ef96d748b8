"""Which run a file's answers belong to. Equal file names never imply one run."""

from collections.abc import Sequence

from cuelens.core.formats.contents import Contents, StatedRun
from cuelens.core.records import Run
from cuelens.core.study import Study, answer_writing, runs, sources
from cuelens.core.study.answer_writing import NewAnswerTuple

from .datasets import Dataset


def run_for(
    study: Study,
    contents: Contents,
    source: int,
    dataset: Dataset,
    chosen: str | None,
    named: str,
    human: bool,
    incoming: Sequence[NewAnswerTuple],
) -> Run:
    """`chosen` is the user's name for the run and `named` the rows'. The choice is kept for the next import."""
    db = study.db
    claim = contents.run or StatedRun("")
    column = contents.response_column
    # Each column of a wide table is its own run.
    link = chosen or named or (f"@{claim.key}" if claim.key else f"={column}" if column else "")
    kind = "human" if human or claim.human else "model"
    known = {run.row: run for run in runs.load(db, removed=None)}
    before = db.execute(
        "SELECT run, named FROM run_sources WHERE source = ? ORDER BY dataset != ?", (source, dataset.row)
    ).fetchall()
    earlier = [known[row] for row, then in before if then in (link, f"={link}")]
    if not (earlier or chosen or named or column):
        earlier = [known[row] for row, _ in before]
    if not earlier and link.startswith("@") and not (chosen or named):
        kin = db.execute("SELECT DISTINCT run FROM run_sources WHERE named = ? ORDER BY run", (link,)).fetchall()
        earlier = [known[row] for (row,) in kin if not answer_writing.differs_from(db, known[row], incoming)]
    if not (earlier or chosen or named or before):
        earlier = [known[row] for row in _outgrown(study, contents, dataset, incoming)]
        earlier = [run for run in earlier if not answer_writing.differs_from(db, run, incoming)]
    run = next((run for run in earlier if run.kind == kind), None)

    if run and contents.is_reread and claim.settings:
        sources.renew_settings(db, run.row, claim.settings)
    if run is None:
        path = contents.path
        by_name = {run.name.casefold(): run for run in known.values()}
        name = chosen or named or claim.name or path.stem
        namesake = by_name.get(name.casefold())
        if (
            namesake
            and namesake.kind == kind
            and (chosen or (named and not answer_writing.differs_from(db, namesake, incoming)))
        ):
            run = namesake
        elif namesake and (chosen or named or claim.stamp or (before and column)):
            name = f"{name} ({path.stem if chosen or named else claim.stamp or column})"
        elif namesake:
            name = f"{path.parent.parent.name if name == path.parent.name else path.parent.name}/{name}"
        (digest,) = db.execute("SELECT digest FROM sources WHERE id = ?", (source,)).fetchone()
        run = run or runs.add(db, name, kind, digest, claim.settings)
    db.execute("INSERT OR IGNORE INTO run_sources VALUES (?, ?, ?, ?)", (run.row, source, dataset.row, link))
    return run


def _outgrown(study: Study, contents: Contents, dataset: Dataset, incoming: Sequence[NewAnswerTuple]) -> list[int]:
    """The runs of files with this name that are gone, and whose questions are all here: it has moved and grown."""
    found = []
    for run, source, stored in study.db.execute(
        "SELECT run, id, path FROM run_sources JOIN sources ON id = source WHERE name = ? AND dataset = ?",
        (contents.path.name, dataset.row),
    ).fetchall():
        if not study.real_path(stored).exists():
            answered = study.db.execute("SELECT question FROM answers WHERE run = ? AND source = ?", (run, source))
            found += [run] * ({row for (row,) in answered} <= {row for row, _, _ in incoming})
    return found

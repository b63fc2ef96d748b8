-- The current format of a study file. New studies are made from this file.
-- To change it, also add a step to migrations.py that gives older studies the very same schema; a test compares them.
-- New columns go at the end of their table, since that is where a migration puts them.
-- Paths are relative to the study file. Times are UTC in ISO 8601. Columns marked JSON hold text.

-- Facts about the study as a whole: its 'uid', a token under 'questions' that changes whenever a question or a clip
-- does, the text of each judge's rubric under 'rubric ...', and the names of the 'measured fields'.
CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- The files that have been imported.
CREATE TABLE sources (
    id       INTEGER PRIMARY KEY,
    path     TEXT NOT NULL UNIQUE,
    name     TEXT NOT NULL,
    digest   TEXT NOT NULL,               -- SHA-256 of the file as last imported
    format   TEXT NOT NULL,
    imported TEXT NOT NULL,               -- the time of the import
    waiting  TEXT,                        -- JSON: answers whose questions have not been imported yet
    info     TEXT NOT NULL DEFAULT '{}'   -- JSON: the column mapping, and what later imports need to know of the file
);

-- Named sets of questions, such as a benchmark's test split. A question's id is unique only within its dataset.
CREATE TABLE datasets (
    id     INTEGER PRIMARY KEY,
    name   TEXT NOT NULL UNIQUE,
    source INTEGER REFERENCES sources,    -- the question file that named it, if one did
    info   TEXT NOT NULL DEFAULT '{}'     -- JSON: benchmark, family, pool
);

-- What questions are about: a whole recording or a window into one, seen by one or more cameras.
CREATE TABLE clips (
    id       INTEGER PRIMARY KEY,
    key      TEXT NOT NULL UNIQUE,        -- the same in every copy of the study
    name     TEXT NOT NULL,
    duration REAL,                        -- set for a window into a recording; the views' offsets say where it starts
    fields   TEXT NOT NULL DEFAULT '{}',  -- JSON: speaker, transcript, dialogue and so on
    source   INTEGER REFERENCES sources   -- the file that lists it; questions then find it by name
);

-- A clip's video files, one for each camera. A reviewer's change of an offset is an edit.
CREATE TABLE views (
    clip     INTEGER NOT NULL REFERENCES clips,
    position INTEGER NOT NULL,
    name     TEXT NOT NULL,
    named    TEXT NOT NULL,               -- the path or URL as the source wrote it
    path     TEXT,                        -- NULL until the file is found
    offset   REAL NOT NULL DEFAULT 0,     -- clip time = the file's time + offset
    verified INTEGER NOT NULL DEFAULT 1,  -- 0 when the offset is a guess
    PRIMARY KEY (clip, position)
) WITHOUT ROWID;

-- The files of poses, speech and so on that go with a clip. A reviewer's changes to them are edits.
CREATE TABLE tracks (
    clip      INTEGER NOT NULL REFERENCES clips,
    kind      TEXT NOT NULL,              -- such as pose, speech or boxes
    path      TEXT NOT NULL,
    offset    REAL NOT NULL DEFAULT 0,
    verified  INTEGER NOT NULL DEFAULT 1,
    estimator TEXT,                       -- the model, when the track is an estimate
    settings  TEXT NOT NULL DEFAULT '{}', -- JSON: rate, units, up axis, recording, speaker names
    PRIMARY KEY (clip, kind, path)
) WITHOUT ROWID;

-- The contents of the tracks that were added from Python, by their path in the table above.
CREATE TABLE added_files (
    path TEXT PRIMARY KEY,
    data BLOB NOT NULL
);

-- What does not change from one revision of a question to the next.
-- Ids count up from 1 without gaps, so an id also indexes arrays.
CREATE TABLE questions (
    id       INTEGER PRIMARY KEY,
    dataset  INTEGER NOT NULL REFERENCES datasets,
    key      TEXT NOT NULL,               -- the benchmark's own id
    clip     INTEGER REFERENCES clips,
    revision INTEGER NOT NULL,            -- the current one
    task     TEXT NOT NULL,
    grp      TEXT NOT NULL,               -- its group of tasks
    fields   TEXT NOT NULL,               -- JSON: every other column of its source
    source   INTEGER REFERENCES sources,  -- NULL if a reviewer wrote it
    quoted   INTEGER NOT NULL DEFAULT 0,  -- 1 while it is known only from a result file
    position INTEGER,                     -- from 0, in its question file
    imported INTEGER,                     -- the imported revision, while a reviewer's is current; follows the edits
    status   TEXT NOT NULL DEFAULT '',    -- '', accepted, dropped or withdrawn; follows the edits
    UNIQUE (dataset, key)
);
CREATE INDEX questions_by_clip ON questions (clip);

-- Every version of each question. A change by an import or a reviewer adds one, and overwrites none.
CREATE TABLE revisions (
    question INTEGER NOT NULL REFERENCES questions,
    number   INTEGER NOT NULL,
    text     TEXT NOT NULL,
    kind     TEXT NOT NULL,               -- choice, label or open
    options  TEXT NOT NULL,               -- JSON: [[key, text], ...]
    refs     TEXT NOT NULL,               -- JSON: option keys, or text for open questions
    start    REAL,                        -- the interval; answers that rest on another are stale (intervals.py)
    end      REAL,
    wording  TEXT NOT NULL,               -- a digest of text, options and video; answers to another are stale
    source   INTEGER REFERENCES sources,
    edit     TEXT REFERENCES edits,       -- set when a reviewer made it
    PRIMARY KEY (question, number)
) WITHOUT ROWID;

-- One model under one setup, or one person.
CREATE TABLE runs (
    id       INTEGER PRIMARY KEY,
    uid      TEXT NOT NULL UNIQUE,        -- permanent, and the same in every copy of the study
    name     TEXT NOT NULL UNIQUE,
    kind     TEXT NOT NULL,               -- model or human
    settings TEXT NOT NULL,               -- JSON: model, frames, video, audio, thinking, tuning, versions
    removed  INTEGER NOT NULL DEFAULT 0   -- 1 hides it; its answers and reviews stay
);

-- Which files gave a run its answers in which dataset, so that a later import of a file finds the same run.
CREATE TABLE run_sources (
    run     INTEGER NOT NULL REFERENCES runs,
    source  INTEGER NOT NULL REFERENCES sources,
    dataset INTEGER NOT NULL REFERENCES datasets,
    named   TEXT NOT NULL,                -- what the file or --run called the run
    PRIMARY KEY (run, source, dataset, named)
) WITHOUT ROWID;

-- Every reply. Answering again adds an attempt. The highest attempt that is neither a try nor withdrawn counts.
CREATE TABLE answers (
    run           INTEGER NOT NULL,
    question      INTEGER NOT NULL,
    repeat        INTEGER NOT NULL,       -- fold or epoch
    attempt       INTEGER NOT NULL,
    revision      INTEGER NOT NULL,       -- of the question, as it was asked
    source        INTEGER,                -- NULL if it was given in CueLens
    response      TEXT NOT NULL,
    prompt        TEXT,
    frames        TEXT,                   -- zero-based numbers with spaces between; '' none, NULL unknown
    fields        TEXT,                   -- JSON: other columns, or the view, window, settings and time of an ask
    reconstructed INTEGER NOT NULL DEFAULT 0,  -- unused: frames are reconstructed when they are read
    parent        INTEGER,                -- set for a try: the attempt that it varies
    shown         TEXT,                   -- JSON: the options' order, mirrored, reversed; NULL if nothing was changed
    withdrawn     INTEGER NOT NULL DEFAULT 0,  -- 1 if its person took it back; follows the edits
    PRIMARY KEY (run, question, repeat, attempt)
) WITHOUT ROWID;

-- Recorded and judge verdicts. Reviewers' verdicts are edits, and the rules' are worked out from the reply.
CREATE TABLE verdicts (
    run      INTEGER NOT NULL,
    question INTEGER NOT NULL,
    repeat   INTEGER NOT NULL,
    attempt  INTEGER NOT NULL,
    number   INTEGER NOT NULL,            -- oldest first
    revision INTEGER NOT NULL,            -- of the question, as it was judged
    source   TEXT NOT NULL,               -- recorded or judge
    outcome  TEXT NOT NULL,
    author   TEXT NOT NULL,
    reading  TEXT,                        -- the option that it read from the reply
    reason   TEXT NOT NULL,
    score    REAL,                        -- a mark, such as 3 of 5
    derived  INTEGER NOT NULL,            -- 1 if an importer applied the benchmark authors' rule
    fault    TEXT NOT NULL DEFAULT '',    -- why the file's verdict cannot be trusted, such as a random pick
    unsure   INTEGER NOT NULL DEFAULT 0,  -- 1 if the judge says that it may well be mistaken
    top_mark REAL,                        -- what the mark is out of, where that is known
    PRIMARY KEY (run, question, repeat, attempt, number)
) WITHOUT ROWID;

-- Compressed copies of the pictures that tries were given, for when the video no longer gives them.
CREATE TABLE pictures (
    digest TEXT PRIMARY KEY,
    data   BLOB NOT NULL
);

-- The append-only log of what reviewers change. records.EditAction lists each action's name and value.
-- Edits name keys, never row ids, so that joining two copies of a study is a union.
CREATE TABLE edits (
    uid      TEXT PRIMARY KEY,
    author   TEXT NOT NULL,
    time     TEXT NOT NULL,               -- edits with one author and time are one step
    action   TEXT NOT NULL,
    dataset  TEXT,
    question TEXT,
    run      TEXT,                        -- a run's uid
    repeat   INTEGER,
    name     TEXT NOT NULL,               -- tells apart edits of one action on one target, such as tags
    value    TEXT NOT NULL,               -- JSON; null withdraws
    prior    TEXT,                        -- JSON: the value that an undo goes back to; NULL where that is not known
    undoes   TEXT                         -- set in an undo: the time of its author's step that it inverts
) WITHOUT ROWID;
CREATE INDEX edits_by_target ON edits (dataset, question, action, name);
CREATE INDEX edits_by_step ON edits (author, time);
CREATE TRIGGER edits_stay BEFORE DELETE ON edits BEGIN SELECT RAISE(ABORT, 'edits are append-only'); END;
CREATE TRIGGER edits_keep BEFORE UPDATE ON edits BEGIN SELECT RAISE(ABORT, 'edits are append-only'); END;

-- Which edit replaced which, by their uids. It has no foreign keys, so that an exported part can say that an edit was
-- replaced without holding that edit.
CREATE TABLE supersedes (
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    PRIMARY KEY (old, new)
) WITHOUT ROWID;
CREATE INDEX supersedes_by_new ON supersedes (new);

-- Imports and merges, and their undoing and redoing, as steps of the history (operations.py).
CREATE TABLE operations (
    id     INTEGER PRIMARY KEY,           -- also the number of its changeset
    author TEXT NOT NULL,
    time   TEXT NOT NULL,
    words  TEXT NOT NULL,                 -- such as "Imported val.csv"
    undoes TEXT,                          -- the time of the operation that it inverts
    files  TEXT NOT NULL,                 -- JSON: the digests of the files that it imported
    counts TEXT                           -- JSON: what the study then held; NULL once it cannot be undone
);

-- The rows that each operation changed, as they were before it, so that they can be put back (changesets.py).
CREATE TABLE changed_rows (
    changeset INTEGER NOT NULL,
    tbl       TEXT NOT NULL,              -- the table that the row is from
    existed   INTEGER NOT NULL,           -- 0 if the operation added the row
    remains   INTEGER NOT NULL DEFAULT 1, -- 0 if the operation deleted it
    -- The row's values, with its primary key first.
    c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19
);
CREATE INDEX changed_rows_by_table ON changed_rows (changeset, tbl);

-- Each run's outcomes as one packed array (outcomes.py). It follows from the other tables, and is kept current in
-- the transaction that changes them.
CREATE TABLE outcomes (
    run     INTEGER PRIMARY KEY REFERENCES runs,
    version TEXT NOT NULL,                -- of the layout and the rules; any other is worked out again
    packed  BLOB NOT NULL
);

-- Whether answers would still be given the same of their clips' tracks (input_checks.py). It follows from the other
-- tables and the tracks' files, and an undo works it out again.
CREATE TABLE input_checks (
    question    INTEGER NOT NULL,
    asked       TEXT NOT NULL,            -- the answer's time, which it keeps when it moves to another run
    fingerprint TEXT NOT NULL,            -- of the clip and the question as they were checked
    has_changed INTEGER NOT NULL,         -- 1 makes the answer stale
    PRIMARY KEY (question, asked)
) WITHOUT ROWID;
CREATE INDEX answers_given_here ON answers (question) WHERE source IS NULL;

-- What has been measured of clips and of questions' words (measurements.py). It refers to no row, and an undo leaves it
-- alone. A row counts only while its clip has the same fingerprint, or a question has its wording.
CREATE TABLE measurements (
    id          INTEGER PRIMARY KEY,      -- it only rises, so that a reader can tell which rows are new
    subject     TEXT NOT NULL,            -- a clip's key, or a question's wording
    measure     TEXT NOT NULL,
    version     INTEGER NOT NULL,         -- of the measure
    fingerprint TEXT NOT NULL,            -- of the clip as it was measured (fingerprints.py); '' for a question
    fields      TEXT NOT NULL,            -- JSON: the values that are not blank
    problem     TEXT NOT NULL,            -- why some are blank, with one cause a line
    UNIQUE (subject, measure)
);

-- What answers rest on (evidence_rows.py). It refers to no row, an undo leaves it alone, and no export copies its
-- rows. A row counts only for an answer that has the same basis now.
CREATE TABLE evidence (
    id       INTEGER PRIMARY KEY,         -- the newest row has the highest; those made elsewhere are below 0
    dataset  TEXT NOT NULL,
    question TEXT NOT NULL,               -- the benchmark's own id
    kind     TEXT NOT NULL,               -- what was left out, such as frames or words
    basis    TEXT NOT NULL,               -- a digest of the model, the setup, the question, the reply and the clip
    record   TEXT NOT NULL,               -- JSON: the setup, the prompt, and each pass's recipe and reply
    UNIQUE (dataset, question, kind, basis)
);

-- Further questions that were put to a model about one reply (follow_up_rows.py). They count in no score, and no export
-- copies them.
CREATE TABLE follow_ups (
    id       INTEGER PRIMARY KEY,
    dataset  TEXT NOT NULL,
    question TEXT NOT NULL,               -- the benchmark's own id
    run      TEXT NOT NULL,               -- the uid of the reply's run
    reply    TEXT NOT NULL,               -- a digest that tells the reply from the run's others to this question
    record   TEXT NOT NULL                -- JSON: the question, the model and what it said; once deleted, a digest
);
CREATE INDEX follow_ups_by_question ON follow_ups (dataset, question);

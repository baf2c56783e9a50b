-- +goose Up
-- Times are Unix milliseconds, and 0 means "never".

-- journal ------------------------------------------------------------------------------------------------------------

CREATE TABLE receipts (
    seq          INTEGER PRIMARY KEY,
    at           INTEGER NOT NULL,
    actor        TEXT    NOT NULL,
    command_id   TEXT    NOT NULL,
    operation    TEXT    NOT NULL,
    input_digest BLOB    NOT NULL,
    subject      TEXT    NOT NULL,
    outcome      TEXT    NOT NULL,
    settles      INTEGER NOT NULL,
    result       BLOB,
    standing_grant TEXT  NOT NULL,
    link         BLOB    NOT NULL
) STRICT;
CREATE UNIQUE INDEX receipts_by_command ON receipts (actor, command_id, settles);
CREATE INDEX receipts_by_subject ON receipts (subject);

-- The note is what the effect needs to find out what became of it.
CREATE TABLE intents (receipt INTEGER PRIMARY KEY REFERENCES receipts, note BLOB) STRICT;

-- Only a backup has a row here.
CREATE TABLE backup (checkpoints BLOB NOT NULL) STRICT;

CREATE TABLE events (
    seq     INTEGER PRIMARY KEY,
    at      INTEGER NOT NULL,
    type    TEXT    NOT NULL,
    subject TEXT    NOT NULL,
    detail  TEXT    NOT NULL,
    receipt INTEGER NOT NULL,
    link    BLOB    NOT NULL
) STRICT;
CREATE INDEX events_by_subject ON events (subject);

CREATE TRIGGER receipts_are_immutable BEFORE UPDATE ON receipts BEGIN SELECT RAISE(ABORT, 'receipts are immutable'); END;
CREATE TRIGGER events_are_immutable BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events are immutable'); END;

-- admission ----------------------------------------------------------------------------------------------------------

CREATE TABLE credentials (
    actor   TEXT PRIMARY KEY,
    digest  BLOB NOT NULL UNIQUE,
    role    TEXT NOT NULL,
    project TEXT NOT NULL,
    operations BLOB NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE allowances (key TEXT PRIMARY KEY, used REAL NOT NULL, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE pins (
    owner       TEXT PRIMARY KEY, -- an executor's name, or the ID of a Connection that names its own agent
    path        TEXT NOT NULL,
    version     TEXT NOT NULL,
    entry       TEXT NOT NULL,
    interpreter TEXT NOT NULL,
    digest      TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- project ------------------------------------------------------------------------------------------------------------

CREATE TABLE workspaces (
    id   TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE
) STRICT, WITHOUT ROWID;
INSERT INTO workspaces VALUES ('workspace_' || lower(hex(randomblob(10))), 'default');

CREATE TABLE projects (
    id            TEXT PRIMARY KEY,
    name          TEXT    NOT NULL UNIQUE COLLATE NOCASE,
    path          TEXT    NOT NULL UNIQUE,
    git_dir       TEXT    NOT NULL UNIQUE,
    workspace     TEXT    NOT NULL REFERENCES workspaces,
    created_at    INTEGER NOT NULL,
    state         TEXT    NOT NULL DEFAULT 'active',
    guard         BLOB,
    config_digest TEXT    NOT NULL DEFAULT '',
    config        TEXT    NOT NULL DEFAULT '' -- the admitted text; the file in the repository is only a proposal
) STRICT;
CREATE INDEX projects_by_workspace ON projects (workspace, name);

-- connection ---------------------------------------------------------------------------------------------------------

CREATE TABLE connections (
    id         TEXT PRIMARY KEY,
    name       TEXT    NOT NULL COLLATE NOCASE,
    executor   TEXT    NOT NULL,
    gateway    TEXT    NOT NULL,
    login      TEXT    NOT NULL,
    secret     TEXT    NOT NULL, -- the name of the key in the secret store, never the key
    model      TEXT    NOT NULL,
    command    BLOB,
    env        BLOB,
    preference INTEGER NOT NULL, -- the highest comes first; above 0, a person has made it the default
    slots      INTEGER NOT NULL DEFAULT 0,
    prices     BLOB,
    quota      BLOB,
    limited_until INTEGER NOT NULL DEFAULT 0,
    signed_out_at INTEGER NOT NULL DEFAULT 0,
    removed    INTEGER NOT NULL DEFAULT 0,
    revision   INTEGER NOT NULL DEFAULT 1,
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX connections_by_name ON connections (name) WHERE NOT removed;

CREATE TABLE grants (
    audience   TEXT    NOT NULL, -- a Workspace or a Project
    connection TEXT    NOT NULL REFERENCES connections,
    pooled     INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (audience, connection)
) STRICT, WITHOUT ROWID;
CREATE INDEX grants_by_connection ON grants (connection);

-- session ------------------------------------------------------------------------------------------------------------

CREATE TABLE sessions (
    seq          INTEGER PRIMARY KEY,
    id           TEXT    NOT NULL UNIQUE,
    title        TEXT    NOT NULL COLLATE NOCASE,
    lower_title  TEXT    NOT NULL, -- stored, since SQLite knows only the cases of ASCII
    searched     BLOB    NOT NULL AS (CAST(lower_title || char(10) || lower(branch) || char(10) || substr(id, 9) AS BLOB)) STORED, -- stored bytes are the quickest to search
    unindexed    INTEGER NOT NULL DEFAULT 1, -- open_texts and archived_texts may be out of date about it
    project      TEXT    NOT NULL REFERENCES projects,
    connection   TEXT    NOT NULL REFERENCES connections,
    model        TEXT    NOT NULL,
    effort       TEXT    NOT NULL,
    read_only    INTEGER NOT NULL,
    containment  TEXT    NOT NULL CHECK (containment IN ('sandbox', 'none')),
    placement    TEXT    NOT NULL, -- the extension that finds its machines; empty for the Node's own
    unplaced     TEXT    NOT NULL DEFAULT '', -- why its activation has no machine yet
    search_path  TEXT    NOT NULL, -- the PATH of the shell that created it, which its toolchains come from
    branch       TEXT    NOT NULL,
    base         TEXT    NOT NULL,
    dirty_tree   TEXT    NOT NULL,
    target       TEXT    NOT NULL,
    sources      BLOB, -- the Sessions whose work it starts from; dirty_tree is empty until that has been combined
    inherited    INTEGER NOT NULL, -- whether dirty_tree is an agent's work, and not the user's
    agent        INTEGER NOT NULL, -- a version, or 0
    agent_name   TEXT    NOT NULL,
    home         TEXT    NOT NULL, -- the Agent whose home Session it is
    role         TEXT    NOT NULL CHECK (role IN ('worker', 'orchestrator')),
    parent       TEXT    NOT NULL,
    starter      TEXT    NOT NULL, -- the parent that it began with, whose budget it is under for life
    root         TEXT    NOT NULL,
    depth        INTEGER NOT NULL,
    children     TEXT    NOT NULL, -- what becomes of them when it ends
    max_children INTEGER NOT NULL,
    started      INTEGER NOT NULL DEFAULT 0, -- for a root: its tree's starts since the last prompt from outside
    leaving      INTEGER NOT NULL DEFAULT 0, -- its parent has ended, and it is stopped once it has no work
    reported     TEXT    NOT NULL DEFAULT '', -- the last turn or question that its parent was told of
    looping      INTEGER NOT NULL DEFAULT 0,
    labels       BLOB,
    owner        TEXT    NOT NULL DEFAULT '' COLLATE NOCASE, -- whose manager it is
    merged       TEXT    NOT NULL DEFAULT '',
    merged_turn  INTEGER NOT NULL DEFAULT -1, -- last_turn at the last merge, so the two are equal while all is merged
    visited_at   INTEGER NOT NULL DEFAULT 0, -- when someone last asked for the worktree's path
    shelved      INTEGER NOT NULL DEFAULT -1, -- the revision at which its worktree was removed, or could not be
    thread       TEXT    NOT NULL DEFAULT '',
    epoch        INTEGER NOT NULL DEFAULT 0,
    hold         TEXT    NOT NULL DEFAULT '' CHECK (hold IN ('', 'stopped', 'archived')),
    busy         TEXT    NOT NULL DEFAULT '', -- the effect that has the worktree
    running_turn INTEGER NOT NULL DEFAULT 0,
    parked_turn  INTEGER NOT NULL DEFAULT 0,
    reviewed     INTEGER NOT NULL DEFAULT 0, -- the last turn that a person has seen
    attention    INTEGER NOT NULL DEFAULT 0, -- from 8 for an approval down to 1 for finished work
    next_turn    INTEGER NOT NULL DEFAULT 0,
    next_rank    INTEGER NOT NULL DEFAULT 0, -- that turn's class, and below it its place
    resting      INTEGER NOT NULL DEFAULT 0, -- that turn is not due yet
    barred       INTEGER NOT NULL DEFAULT 0, -- a hold keeps that turn from starting; stale without one
    granted      INTEGER NOT NULL DEFAULT 0, -- that turn has won a slot, and this is its order among those that have
    lane         TEXT    NOT NULL AS (connection || agent_name) STORED,
    last_turn    INTEGER NOT NULL DEFAULT 0,
    pursuit      BLOB, -- its goal and its entry in the merge queue; the next five follow from it
    pursues      INTEGER NOT NULL DEFAULT 0,
    concern      INTEGER NOT NULL DEFAULT 0,
    phase        TEXT    NOT NULL DEFAULT '' CHECK (phase IN ('', 'checking', 'merging')),
    phase_order  INTEGER NOT NULL DEFAULT 0,
    phase_since  INTEGER NOT NULL DEFAULT 0,
    state        TEXT    NOT NULL AS (CASE WHEN hold <> '' THEN hold WHEN running_turn THEN 'running'
                                           WHEN parked_turn THEN 'parked' WHEN next_turn THEN 'queued'
                                           WHEN phase <> '' THEN phase ELSE 'idle' END) STORED,
    pruned_to    INTEGER NOT NULL DEFAULT 0, -- the last record that retention has removed
    usage        BLOB,
    revision     INTEGER NOT NULL DEFAULT 0,
    created_at   INTEGER NOT NULL,
    updated_at   INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX sessions_by_branch ON sessions (branch, project);
CREATE INDEX sessions_by_title ON sessions (title);
CREATE INDEX sessions_by_state ON sessions (state);
CREATE INDEX sessions_by_project_state ON sessions (project, state);
CREATE INDEX sessions_open ON sessions (seq) WHERE state <> 'archived';
CREATE INDEX sessions_unindexed ON sessions (seq, searched) WHERE unindexed;
CREATE INDEX sessions_open_by_project ON sessions (project) WHERE state <> 'archived';
CREATE INDEX sessions_open_by_connection ON sessions (connection) WHERE state <> 'archived';
CREATE INDEX sessions_by_connection ON sessions (connection, project);
CREATE INDEX sessions_ready ON sessions (project, lane, next_rank) WHERE state = 'queued' AND busy = '' AND NOT barred AND NOT resting AND NOT granted;
CREATE INDEX sessions_granted ON sessions (granted) WHERE granted;
CREATE INDEX sessions_waiting ON sessions (seq) WHERE next_turn OR phase <> '' OR unplaced <> '';
CREATE INDEX sessions_owed ON sessions (phase_order) WHERE phase <> '';
CREATE INDEX sessions_working ON sessions (connection) WHERE state IN ('queued', 'running', 'parked', 'checking', 'merging');
CREATE INDEX sessions_by_starter ON sessions (starter) WHERE starter <> '';
CREATE INDEX sessions_by_parent ON sessions (parent, state) WHERE parent <> '';
CREATE INDEX sessions_in_order_by_parent ON sessions (parent) WHERE parent <> '';
CREATE INDEX sessions_in_the_middle ON sessions (parent) WHERE parent <> '' AND role = 'orchestrator';
CREATE UNIQUE INDEX sessions_at_home ON sessions (project, home) WHERE home <> '' AND hold <> 'archived';
CREATE UNIQUE INDEX sessions_managing ON sessions (project, owner) WHERE owner <> '' AND hold <> 'archived';
CREATE INDEX sessions_busy ON sessions (busy) WHERE busy <> '';
CREATE INDEX sessions_by_attention ON sessions (attention << 48 | seq) WHERE attention;
CREATE INDEX sessions_by_project_attention ON sessions (project, attention << 48 | seq) WHERE attention;
CREATE INDEX sessions_uncontained ON sessions (hold) WHERE containment = 'none';
CREATE INDEX sessions_unused ON sessions (merged_turn = last_turn, max(updated_at, visited_at))
    WHERE hold <> 'archived' AND running_turn = 0 AND containment = 'sandbox' AND shelved <> revision;
CREATE TRIGGER containment_is_for_life BEFORE UPDATE OF containment ON sessions
BEGIN SELECT RAISE(ABORT, 'containment cannot change'); END;

CREATE VIRTUAL TABLE open_texts USING fts5(text, tokenize = 'ascii', prefix = '1 2', detail = none, columnsize = 0);
CREATE VIRTUAL TABLE archived_texts USING fts5(text, tokenize = 'ascii', prefix = '1 2', detail = none, columnsize = 0);

CREATE TABLE labels (label TEXT NOT NULL COLLATE NOCASE, session INTEGER NOT NULL, PRIMARY KEY (label, session)) STRICT, WITHOUT ROWID;

CREATE TABLE adoptions (executor TEXT NOT NULL, thread TEXT NOT NULL, session TEXT NOT NULL, PRIMARY KEY (executor, thread)) STRICT, WITHOUT ROWID;

CREATE TABLE holds (
    target TEXT PRIMARY KEY,
    kind   TEXT    NOT NULL,
    name   TEXT    NOT NULL,
    reason TEXT    NOT NULL,
    since  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE turns (
    seq        INTEGER PRIMARY KEY,
    id         TEXT    NOT NULL UNIQUE,
    session    INTEGER NOT NULL REFERENCES sessions,
    number     INTEGER NOT NULL,
    state      TEXT    NOT NULL,
    sent       INTEGER NOT NULL DEFAULT 0, -- whether the prompt may have reached the agent
    interrupt  INTEGER NOT NULL DEFAULT 0,
    parking    INTEGER NOT NULL DEFAULT 0, -- its activation is being unloaded while it waits for an answer
    wake       INTEGER NOT NULL, -- mail started it
    hops       INTEGER NOT NULL,
    class      INTEGER NOT NULL,
    chain      INTEGER NOT NULL, -- the turn that it is a continuation of, or itself
    free       INTEGER NOT NULL, -- it goes on with a turn that was cut, and does not count as one
    due_at     INTEGER NOT NULL, -- it starts no sooner
    stalled    INTEGER NOT NULL DEFAULT 0,
    reply      INTEGER NOT NULL DEFAULT 0, -- the record of the last message
    snapshot   TEXT, -- the worktree as the turn left it; empty if that could not be saved
    kept       TEXT    NOT NULL DEFAULT 'content' CHECK (kept IN ('content', 'trace', 'summary')),
    failure    BLOB,
    usage      BLOB,
    queued_at  INTEGER NOT NULL,
    started_at INTEGER NOT NULL DEFAULT 0,
    ended_at   INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX turns_by_number ON turns (session, number);
CREATE INDEX turns_by_age ON turns (kept, ended_at) WHERE ended_at > 0;
CREATE INDEX turns_unsaved ON turns (session) WHERE snapshot IS NULL AND started_at > 0 AND ended_at > 0;
CREATE INDEX turns_expired ON turns (session) WHERE kept = 'summary' AND snapshot <> '';
CREATE INDEX turns_queued ON turns (session) WHERE state = 'queued';
CREATE UNIQUE INDEX turns_running ON turns (session) WHERE state = 'running';
CREATE UNIQUE INDEX turns_parked ON turns (session) WHERE state = 'parked';
CREATE INDEX turns_resting ON turns (due_at) WHERE due_at > 0;

-- The Project whose turn it is, and how many more starts it is owed.
CREATE TABLE round (id INTEGER PRIMARY KEY, project TEXT NOT NULL, deficit INTEGER NOT NULL) STRICT;
INSERT INTO round VALUES (1, '', 0);

CREATE TABLE queue_lengths (project TEXT PRIMARY KEY, turns INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TRIGGER turn_joins_queue AFTER INSERT ON turns WHEN new.state = 'queued' BEGIN INSERT INTO queue_lengths
    SELECT project, 1 FROM sessions WHERE seq = new.session ON CONFLICT DO UPDATE SET turns = turns + 1; END;
CREATE TRIGGER turn_crosses_queue AFTER UPDATE OF state ON turns WHEN (old.state = 'queued') <> (new.state = 'queued') BEGIN UPDATE queue_lengths
    SET turns = turns + iif(new.state = 'queued', 1, -1) WHERE project = (SELECT project FROM sessions WHERE seq = new.session); END;

-- Content lives in the next four tables, apart from the trace.
CREATE TABLE prompts (
    turn         INTEGER PRIMARY KEY REFERENCES turns,
    summary      TEXT NOT NULL,
    images       BLOB,
    progress     TEXT NOT NULL DEFAULT '',
    continuation TEXT NOT NULL DEFAULT '', -- what a parked turn goes on with
    check_run    BLOB,
    text         TEXT NOT NULL
) STRICT;

-- A steer stays until the agent takes it, or its turn ends.
CREATE TABLE steers (
    seq  INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER NOT NULL REFERENCES turns,
    text TEXT    NOT NULL
) STRICT;
CREATE INDEX steers_by_turn ON steers (turn);

CREATE TABLE approvals (
    seq        INTEGER PRIMARY KEY,
    id         TEXT    NOT NULL UNIQUE,
    session    INTEGER NOT NULL REFERENCES sessions,
    turn       INTEGER NOT NULL REFERENCES turns,
    epoch      INTEGER NOT NULL,
    report     INTEGER NOT NULL, -- the number that the executor knows it by
    question   INTEGER NOT NULL,
    state      TEXT    NOT NULL,
    cause      TEXT    NOT NULL DEFAULT '',
    digest     TEXT    NOT NULL,
    asked_at   INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    answer     TEXT    NOT NULL DEFAULT '',
    request    BLOB    NOT NULL
) STRICT;
CREATE INDEX approvals_by_session ON approvals (session);
CREATE INDEX approvals_by_turn ON approvals (turn);
CREATE INDEX approvals_waiting ON approvals (session) WHERE state = 'waiting';
CREATE INDEX approvals_open ON approvals (seq) WHERE state = 'waiting';
CREATE INDEX approvals_expiring ON approvals (expires_at) WHERE state = 'waiting' AND expires_at > 0;

CREATE TABLE records (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL REFERENCES sessions,
    turn    INTEGER NOT NULL REFERENCES turns,
    at      INTEGER NOT NULL,
    kind    TEXT    NOT NULL CHECK (kind IN ('prompt', 'item', 'approval', 'ended')),
    label   TEXT    NOT NULL, -- the kind of its item
    bytes   INTEGER NOT NULL,
    digest  BLOB    NOT NULL,
    body    BLOB
) STRICT;
CREATE INDEX records_by_session ON records (session);
CREATE INDEX records_by_turn ON records (turn);

CREATE TABLE blobs (
    digest     TEXT PRIMARY KEY,
    media_type TEXT    NOT NULL,
    bytes      INTEGER NOT NULL,
    stored_at  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX blobs_by_age ON blobs (stored_at);

CREATE TABLE blob_uses (turn INTEGER NOT NULL, blob TEXT NOT NULL, PRIMARY KEY (turn, blob)) STRICT, WITHOUT ROWID;
CREATE INDEX blob_uses_by_blob ON blob_uses (blob);

-- One row per Session is the fence: a second activation cannot exist until the first is proved gone.
CREATE TABLE activations (
    session    INTEGER PRIMARY KEY REFERENCES sessions,
    epoch      INTEGER NOT NULL,
    handle     BLOB,
    acked      INTEGER NOT NULL DEFAULT 0,
    retiring   INTEGER NOT NULL DEFAULT 0, -- unload it as soon as it is idle
    unloading  INTEGER NOT NULL DEFAULT 0,
    idle_since INTEGER NOT NULL DEFAULT 0
) STRICT;

-- budget -------------------------------------------------------------------------------------------------------------

CREATE TABLE budgets (
    seq       INTEGER PRIMARY KEY,
    kind      TEXT    NOT NULL,
    scope     TEXT    NOT NULL,
    name      TEXT    NOT NULL,
    period    TEXT    NOT NULL, -- empty for a Session's
    resets_at INTEGER NOT NULL,
    tally     BLOB    NOT NULL,
    UNIQUE (kind, scope, period)
) STRICT;
CREATE INDEX budgets_by_reset ON budgets (resets_at) WHERE resets_at > 0;

CREATE TABLE reservations (
    turn   INTEGER NOT NULL,
    budget INTEGER NOT NULL REFERENCES budgets ON DELETE CASCADE,
    state  TEXT    NOT NULL CHECK (state IN ('pledged', 'held', 'kept')),
    amount BLOB    NOT NULL,
    PRIMARY KEY (turn, budget)
) STRICT, WITHOUT ROWID;
CREATE INDEX reservations_by_budget ON reservations (budget, state, turn);

CREATE TABLE meters (session TEXT PRIMARY KEY, due_at INTEGER NOT NULL, meter BLOB NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX meters_due ON meters (due_at) WHERE due_at > 0;

CREATE TABLE usage (
    day              TEXT    NOT NULL, -- by the Node's local time
    connection       TEXT    NOT NULL,
    project          TEXT    NOT NULL,
    agent            TEXT    NOT NULL,
    model            TEXT    NOT NULL,
    input_tokens     INTEGER NOT NULL,
    cached_tokens    INTEGER NOT NULL,
    output_tokens    INTEGER NOT NULL,
    reasoning_tokens INTEGER NOT NULL,
    model_calls      INTEGER NOT NULL,
    unpriced_tokens  INTEGER NOT NULL,
    turns            INTEGER NOT NULL,
    millis           INTEGER NOT NULL,
    micros           INTEGER NOT NULL, -- of a dollar
    PRIMARY KEY (day, connection, project, agent, model)
) STRICT, WITHOUT ROWID;

-- extension ----------------------------------------------------------------------------------------------------------

CREATE TABLE extensions (
    id           TEXT PRIMARY KEY,
    name         TEXT    NOT NULL UNIQUE COLLATE NOCASE,
    poll_cursor  TEXT    NOT NULL DEFAULT '',
    event_cursor INTEGER NOT NULL, -- the last of the journal's events that it has consumed
    record       BLOB    NOT NULL
) STRICT;

CREATE TABLE extension_state (
    extension TEXT NOT NULL REFERENCES extensions ON DELETE CASCADE,
    key       TEXT NOT NULL,
    value     TEXT NOT NULL,
    UNIQUE (extension, key)
) STRICT;

CREATE TABLE tool_grants (
    extension TEXT NOT NULL REFERENCES extensions ON DELETE CASCADE,
    agent     TEXT NOT NULL COLLATE NOCASE,
    tool      TEXT NOT NULL,
    resource  TEXT NOT NULL COLLATE NOCASE,
    PRIMARY KEY (extension, agent, tool, resource)
) STRICT, WITHOUT ROWID;

CREATE TABLE tool_policies (
    extension TEXT NOT NULL REFERENCES extensions ON DELETE CASCADE,
    name      TEXT NOT NULL COLLATE NOCASE,
    forbids   TEXT NOT NULL,
    PRIMARY KEY (extension, name)
) STRICT, WITHOUT ROWID;

-- source -------------------------------------------------------------------------------------------------------------

CREATE TABLE sources (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT    NOT NULL UNIQUE,
    name       TEXT    NOT NULL UNIQUE COLLATE NOCASE,
    project    TEXT    NOT NULL REFERENCES projects,
    extension  TEXT    NOT NULL,
    spec       BLOB    NOT NULL,
    revision   INTEGER NOT NULL DEFAULT 1,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sources_by_extension ON sources (extension);

CREATE TABLE source_events (
    seq    INTEGER PRIMARY KEY, -- the newest row is never deleted, so no number is used again
    source INTEGER NOT NULL, -- a removed source's events stay until they expire
    id     TEXT    NOT NULL,
    type   TEXT    NOT NULL,
    at     INTEGER NOT NULL,
    data   BLOB
) STRICT;
CREATE UNIQUE INDEX source_events_by_id ON source_events (source, id);
CREATE INDEX source_events_in_order ON source_events (source);

-- agent --------------------------------------------------------------------------------------------------------------

CREATE TABLE agents (
    id       TEXT PRIMARY KEY,
    name     TEXT    NOT NULL UNIQUE COLLATE NOCASE,
    version  INTEGER NOT NULL,
    disabled INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TABLE agent_versions (
    seq        INTEGER PRIMARY KEY,
    agent      TEXT    NOT NULL REFERENCES agents,
    version    INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    definition BLOB    NOT NULL,
    UNIQUE (agent, version)
) STRICT;

-- mailbox ------------------------------------------------------------------------------------------------------------

CREATE TABLE messages (
    seq       INTEGER PRIMARY KEY,
    id        TEXT    NOT NULL UNIQUE,
    inbox     INTEGER NOT NULL REFERENCES sessions,
    recipient TEXT    NOT NULL,
    sender    TEXT    NOT NULL,
    subject   TEXT    NOT NULL, -- for a notice: the Session or the Run that it is about
    thread    TEXT    NOT NULL,
    reply_to  TEXT    NOT NULL,
    hops      INTEGER NOT NULL,
    state     TEXT    NOT NULL DEFAULT 'waiting',
    turn      INTEGER NOT NULL DEFAULT 0, -- the one whose end settles it
    attempts  INTEGER NOT NULL DEFAULT 0,
    due_at    INTEGER NOT NULL DEFAULT 0, -- the end of its claim, or of its pause after a failure
    at        INTEGER NOT NULL,
    closed_at INTEGER NOT NULL DEFAULT 0,
    bytes     INTEGER NOT NULL,
    text      TEXT    NOT NULL
) STRICT;
CREATE INDEX messages_by_inbox ON messages (inbox);
CREATE INDEX messages_by_author ON messages (iif(subject = '', sender, subject));
CREATE INDEX messages_open ON messages (inbox) WHERE closed_at = 0;
CREATE INDEX messages_closed ON messages (closed_at) WHERE closed_at > 0;
CREATE INDEX messages_due ON messages (due_at) WHERE due_at > 0;

-- lease --------------------------------------------------------------------------------------------------------------

CREATE TABLE leases (
    seq     INTEGER PRIMARY KEY,
    scope   TEXT    NOT NULL, -- a Project, or empty for a port
    name    TEXT    NOT NULL,
    session TEXT    NOT NULL,
    since   INTEGER NOT NULL,
    UNIQUE (scope, name)
) STRICT;
CREATE INDEX leases_by_session ON leases (session);

-- ledger -------------------------------------------------------------------------------------------------------------

CREATE TABLE runs (
    seq      INTEGER PRIMARY KEY,
    id       TEXT    NOT NULL UNIQUE,
    title    TEXT    NOT NULL,
    parent   TEXT    NOT NULL,
    planned  INTEGER NOT NULL,
    routine  INTEGER NOT NULL, -- a Routine started it
    ended_at INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX runs_by_parent ON runs (parent);
CREATE INDEX runs_under_way ON runs (parent) WHERE ended_at = 0;
CREATE INDEX runs_ended ON runs (ended_at) WHERE ended_at > 0;

CREATE TABLE tasks (
    seq       INTEGER PRIMARY KEY, -- each comes after those that it needs
    run       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name      TEXT    NOT NULL COLLATE NOCASE,
    pending   INTEGER NOT NULL, -- how many of those are not done
    retries   INTEGER NOT NULL, -- how many are left
    wanted    INTEGER NOT NULL DEFAULT 1,
    open      INTEGER NOT NULL DEFAULT 0,
    cancelled INTEGER NOT NULL DEFAULT 0,
    session   TEXT    NOT NULL DEFAULT '',
    problem   TEXT    NOT NULL DEFAULT '',
    patience  INTEGER NOT NULL, -- for a person's Task: the nanoseconds that it waits
    expires_at INTEGER NOT NULL DEFAULT 0,
    answered  INTEGER NOT NULL DEFAULT 0,
    needs     BLOB    NOT NULL,
    UNIQUE (run, name)
) STRICT;
CREATE INDEX tasks_in_order ON tasks (run);
CREATE INDEX tasks_ready ON tasks (run) WHERE wanted AND pending = 0;
CREATE INDEX tasks_open ON tasks (run) WHERE open;
CREATE INDEX tasks_by_session ON tasks (session) WHERE session <> '';
CREATE INDEX tasks_asking ON tasks (expires_at) WHERE expires_at > 0;

CREATE TABLE task_texts (
    task     INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    origin   BLOB NOT NULL,
    answer   TEXT NOT NULL DEFAULT '',
    briefing TEXT NOT NULL,
    prompt   TEXT NOT NULL
) STRICT;

CREATE TABLE task_edges (
    needed INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    task   INTEGER NOT NULL,
    PRIMARY KEY (needed, task)
) STRICT, WITHOUT ROWID;

CREATE TABLE dispatches (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    PRIMARY KEY (task, turn)
) STRICT, WITHOUT ROWID;

-- routine ------------------------------------------------------------------------------------------------------------

CREATE TABLE routines (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    id       TEXT    NOT NULL UNIQUE,
    project  TEXT    NOT NULL REFERENCES projects,
    name     TEXT    NOT NULL COLLATE NOCASE,
    state    TEXT    NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    next_at  INTEGER NOT NULL DEFAULT 0, -- the first scheduled time that has no tick yet
    due_at   INTEGER NOT NULL DEFAULT 0, -- that time with its jitter
    planned_at INTEGER NOT NULL DEFAULT 0, -- when those two were worked out
    source   TEXT    NOT NULL DEFAULT '',
    event    TEXT    NOT NULL DEFAULT '',
    gate     TEXT    NOT NULL DEFAULT '',
    proposal BLOB,
    UNIQUE (name, project)
) STRICT;
CREATE INDEX routines_due ON routines (due_at) WHERE due_at > 0;
CREATE INDEX routines_planned ON routines (planned_at) WHERE due_at > 0;
CREATE INDEX routines_by_event ON routines (source, event) WHERE source <> '';
CREATE INDEX routines_by_gate ON routines (gate) WHERE gate <> '';
CREATE INDEX routines_pressing ON routines (seq) WHERE proposal IS NOT NULL OR state = 'looping';

CREATE TABLE routine_terms (routine INTEGER NOT NULL REFERENCES routines, revision INTEGER NOT NULL, terms BLOB NOT NULL, UNIQUE (routine, revision)) STRICT;

-- It changes whenever a Routine does.
CREATE TABLE routine_stamp (id INTEGER PRIMARY KEY, stamp TEXT NOT NULL) STRICT;
INSERT INTO routine_stamp VALUES (1, 'first');

CREATE TABLE ticks (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    routine  INTEGER NOT NULL REFERENCES routines,
    key      TEXT    NOT NULL, -- its scheduled time, or its event
    kind     TEXT    NOT NULL,
    at       INTEGER NOT NULL,
    event    INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    state    TEXT    NOT NULL,
    reason   TEXT    NOT NULL,
    count    INTEGER NOT NULL,
    chain    INTEGER NOT NULL, -- how many of the Routine's own Runs may have led to its event
    run      TEXT    NOT NULL DEFAULT '',
    ended_at INTEGER NOT NULL,
    UNIQUE (routine, key)
) STRICT;
CREATE INDEX ticks_in_order ON ticks (routine);
CREATE INDEX ticks_by_end ON ticks (routine, ended_at);
CREATE INDEX ticks_pending ON ticks (routine) WHERE state = 'pending';
CREATE INDEX ticks_by_run ON ticks (run) WHERE run <> '';
CREATE INDEX ticks_ended ON ticks (ended_at) WHERE ended_at > 0;

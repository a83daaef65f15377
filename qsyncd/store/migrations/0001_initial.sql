CREATE TABLE memory (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE strategies (
    name      TEXT PRIMARY KEY,
    binding   TEXT NOT NULL, -- the accounts and number pattern that the ledger is true of
    decision  TEXT,          -- what a person said to do about another binding
    selection TEXT NOT NULL, -- digest of the rules that say which documents are read
    start     REAL NOT NULL,
    watermark REAL,
    cursor    TEXT NOT NULL DEFAULT '{}',
    polled_at REAL,
    completed INTEGER NOT NULL DEFAULT 0 -- it has finished a run, which depends_on waits for
) STRICT;

CREATE TABLE documents (
    id           INTEGER PRIMARY KEY,
    strategy     TEXT NOT NULL REFERENCES strategies ON UPDATE CASCADE,
    key          TEXT NOT NULL,
    number       TEXT NOT NULL COLLATE NOCASE,
    digest       BLOB NOT NULL,
    version      INTEGER NOT NULL DEFAULT 1,
    standing     TEXT NOT NULL,
    effective_at REAL,
    received_at  REAL NOT NULL,
    state        TEXT NOT NULL CHECK (
        state IN ('pending', 'waiting', 'sending', 'delivered', 'dead', 'conflict', 'skipped', 'ignored')
    ),
    since        REAL NOT NULL,
    due          REAL, -- when a worker should take it; NULL for never
    reasons      TEXT NOT NULL DEFAULT '[]',
    attempts     INTEGER NOT NULL DEFAULT 0,
    struck_at    REAL,
    watch_until  REAL,
    posted       INTEGER NOT NULL DEFAULT 0,
    past_voids   INTEGER NOT NULL DEFAULT 0,
    accepted     TEXT,
    set_aside    INTEGER NOT NULL DEFAULT 0, -- skipped by a person, whatever the source does
    UNIQUE (strategy, key),
    CONSTRAINT unfinished_work_is_due CHECK (due IS NOT NULL OR state NOT IN ('pending', 'sending'))
) STRICT;

CREATE INDEX documents_due ON documents (strategy, due, effective_at) WHERE due IS NOT NULL;
CREATE INDEX documents_state ON documents (strategy, state);
CREATE INDEX documents_received ON documents (strategy, received_at);
CREATE INDEX documents_number ON documents (number);

-- Apart from documents, so that a change of state does not rewrite the record.
CREATE TABLE records (
    document_id INTEGER PRIMARY KEY REFERENCES documents,
    raw         BLOB NOT NULL
) STRICT;

-- The ledger: one row for each target document that exists or may exist.
CREATE TABLE parts (
    document_id  INTEGER NOT NULL REFERENCES documents,
    position     INTEGER NOT NULL,
    number       TEXT NOT NULL COLLATE NOCASE,
    account      TEXT NOT NULL,
    form         TEXT NOT NULL,
    stage        TEXT NOT NULL CHECK (stage IN ('intent', 'unknown', 'saved', 'removing', 'done')),
    target_id    TEXT,
    edited       TEXT,
    unsure_since REAL,
    lands_by     REAL NOT NULL,
    adopted      INTEGER NOT NULL,
    lines        BLOB NOT NULL,
    payload      BLOB NOT NULL,
    mappings     BLOB NOT NULL,
    PRIMARY KEY (document_id, position),
    CONSTRAINT one_claim_to_a_number UNIQUE (number, account, form)
) STRICT;

CREATE INDEX parts_unsure ON parts (document_id) WHERE stage = 'intent' OR unsure_since IS NOT NULL;

CREATE TABLE events (
    id          INTEGER PRIMARY KEY,
    document_id INTEGER NOT NULL REFERENCES documents,
    at          REAL NOT NULL,
    actor       TEXT NOT NULL,
    event       TEXT NOT NULL,
    detail      TEXT NOT NULL
) STRICT;

CREATE INDEX events_document ON events (document_id);

CREATE TABLE mapping_tables (
    name        TEXT PRIMARY KEY,
    key_columns TEXT NOT NULL
) STRICT;

INSERT INTO mapping_tables VALUES
    ('items', '["system","code"]'),
    ('warehouses', '["system","code"]'),
    ('suppliers', '["system","code"]'),
    ('customers', '["system","code"]'),
    ('units', '["item","unit"]');

CREATE TABLE mappings (
    table_name TEXT NOT NULL REFERENCES mapping_tables,
    key        TEXT NOT NULL, -- the key cells, as a JSON array
    cells      TEXT NOT NULL,
    kingdee    TEXT,          -- a copy of that cell, for look-ups in the other direction
    origin     TEXT NOT NULL,
    by_person  INTEGER NOT NULL, -- no strategy overwrites it
    PRIMARY KEY (table_name, key)
) STRICT, WITHOUT ROWID;

CREATE INDEX mappings_kingdee ON mappings (table_name, kingdee);

CREATE TABLE mapping_changes (
    id         INTEGER PRIMARY KEY,
    table_name TEXT NOT NULL,
    key        TEXT NOT NULL,
    at         REAL NOT NULL,
    origin     TEXT NOT NULL,
    before     TEXT,
    after      TEXT
) STRICT;

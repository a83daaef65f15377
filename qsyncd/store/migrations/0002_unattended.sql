ALTER TABLE strategies ADD COLUMN empty_polls INTEGER NOT NULL DEFAULT 0; -- in a row, up to the last

-- The date that the document bears at the source.
ALTER TABLE documents ADD COLUMN day TEXT NOT NULL DEFAULT '';
ALTER TABLE documents ADD COLUMN repairs TEXT;
ALTER TABLE documents ADD COLUMN lookalike TEXT;
-- The digest of the record that the ledger's payloads were made from, once it is whole in the target.
ALTER TABLE documents ADD COLUMN posted_from BLOB;
-- The version with which a person last had its bills forgotten.
ALTER TABLE documents ADD COLUMN afresh_since INTEGER NOT NULL DEFAULT 0;
-- The mapping rows that it was posted with and that have changed since.
ALTER TABLE documents ADD COLUMN remapped TEXT;
-- Until the source is read again, China time is the best guess.
UPDATE documents SET day = date(coalesce(effective_at, received_at), 'unixepoch', '+8 hours');

CREATE INDEX documents_day ON documents (strategy, day);
CREATE INDEX documents_remapped ON documents (id) WHERE remapped IS NOT NULL;

-- The item codes on each document, in hexadecimal so that each is one word.
CREATE VIRTUAL TABLE item_codes USING fts5 (codes, content = '', contentless_delete = 1, detail = none);

INSERT INTO item_codes (rowid, codes)
SELECT document_id, group_concat(hex(lower(atom)), ' ') FROM parts, json_tree(CAST(mappings AS TEXT))
WHERE key IN ('code', 'kingdee', 'item') GROUP BY document_id;

-- Each write to a target. One call can carry many documents.
CREATE TABLE calls (
    id        INTEGER PRIMARY KEY,
    at        REAL NOT NULL,
    operation TEXT NOT NULL,
    exchange  BLOB NOT NULL -- the request and the reply, compressed
) STRICT;

ALTER TABLE events ADD COLUMN zh TEXT;
ALTER TABLE events ADD COLUMN call_id INTEGER;

CREATE TABLE counts (
    strategy  TEXT NOT NULL,
    state     TEXT NOT NULL,
    documents INTEGER NOT NULL,
    PRIMARY KEY (strategy, state)
) STRICT, WITHOUT ROWID;

INSERT INTO counts SELECT strategy, state, count(*) FROM documents GROUP BY strategy, state;

CREATE TRIGGER count_new_document AFTER INSERT ON documents BEGIN
    INSERT INTO counts VALUES (new.strategy, new.state, 1) ON CONFLICT DO UPDATE SET documents = documents + 1;
END;

CREATE TRIGGER count_moved_document AFTER UPDATE OF strategy, state ON documents
WHEN old.state != new.state OR old.strategy != new.strategy BEGIN
    UPDATE counts SET documents = documents - 1 WHERE strategy = old.strategy AND state = old.state;
    INSERT INTO counts VALUES (new.strategy, new.state, 1) ON CONFLICT DO UPDATE SET documents = documents + 1;
END;

CREATE TABLE tallies (
    strategy  TEXT NOT NULL REFERENCES strategies ON UPDATE CASCADE,
    hour      INTEGER NOT NULL, -- Unix time / 3600
    arrived   INTEGER NOT NULL,
    delivered INTEGER NOT NULL,
    failed    INTEGER NOT NULL,
    PRIMARY KEY (strategy, hour)
) STRICT, WITHOUT ROWID;

CREATE TABLE pauses (
    strategy TEXT PRIMARY KEY,
    at       REAL NOT NULL,
    actor    TEXT NOT NULL,
    note     TEXT NOT NULL,
    zh       TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- What people have asked for.
CREATE TABLE actions (
    id        INTEGER PRIMARY KEY,
    at        REAL NOT NULL,
    actor     TEXT NOT NULL,
    operation TEXT NOT NULL,
    arguments TEXT NOT NULL
) STRICT;

-- Backfills and reconciliations.
CREATE TABLE runs (
    id          INTEGER PRIMARY KEY,
    kind        TEXT NOT NULL,
    strategies  TEXT NOT NULL,
    first       TEXT NOT NULL,
    last        TEXT NOT NULL,
    actor       TEXT NOT NULL,
    started_at  REAL NOT NULL,
    finished_at REAL,
    done        INTEGER NOT NULL DEFAULT 0,
    total       INTEGER NOT NULL,
    error       TEXT,
    summary     TEXT NOT NULL DEFAULT '{}',
    report      BLOB -- compressed
) STRICT;

CREATE INDEX runs_unfinished ON runs (id) WHERE finished_at IS NULL;

CREATE TABLE users (
    name     TEXT PRIMARY KEY COLLATE NOCASE,
    password TEXT NOT NULL, -- hashed
    added_at REAL NOT NULL,
    seen_at  REAL
) STRICT;

CREATE TABLE sessions (
    digest  TEXT PRIMARY KEY, -- of the cookie, so that a backup signs nobody in
    user    TEXT NOT NULL COLLATE NOCASE REFERENCES users ON DELETE CASCADE,
    used_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX mapping_changes_row ON mapping_changes (table_name, key);

-- A cause is a look-up that a mapping table cannot answer, or else one kind of reason in one strategy.
-- "left" only says what became of a refused bill.
CREATE VIEW document_causes AS
SELECT
    iif(
        json_type(value, '$.gap') = 'object',
        json_array(value ->> '$.gap.table', value -> '$.gap.where'),
        json_array(strategy, state, value ->> '$.code')
    ) AS cause,
    strategy,
    documents.id AS document_id
FROM documents, json_each(reasons)
WHERE state IN ('waiting', 'dead', 'conflict') AND (json_each.key = 0 OR value ->> '$.code' != 'left');

CREATE TABLE held (
    cause       TEXT NOT NULL,
    strategy    TEXT NOT NULL,
    document_id INTEGER NOT NULL,
    PRIMARY KEY (cause, strategy, document_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX held_document ON held (document_id);

CREATE TABLE causes (
    cause     TEXT NOT NULL,
    strategy  TEXT NOT NULL,
    documents INTEGER NOT NULL,
    PRIMARY KEY (cause, strategy)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER count_held AFTER INSERT ON held BEGIN
    INSERT INTO causes VALUES (new.cause, new.strategy, 1) ON CONFLICT DO UPDATE SET documents = documents + 1;
END;

CREATE TRIGGER count_released AFTER DELETE ON held BEGIN
    UPDATE causes SET documents = documents - 1 WHERE cause = old.cause AND strategy = old.strategy;
    DELETE FROM causes WHERE cause = old.cause AND strategy = old.strategy AND documents = 0;
END;

INSERT INTO held SELECT DISTINCT * FROM document_causes;

CREATE TRIGGER hold_new_document AFTER INSERT ON documents WHEN new.state IN ('waiting', 'dead', 'conflict') BEGIN
    INSERT INTO held SELECT * FROM document_causes WHERE document_id = new.id ON CONFLICT DO NOTHING;
END;

-- Any change of a mapping sends every waiting document round again. It keeps its causes until it has been tried.
CREATE TRIGGER hold_changed_document AFTER UPDATE OF strategy, state, reasons ON documents
WHEN (old.reasons != '[]' OR new.state IN ('waiting', 'dead', 'conflict')) AND (
    old.reasons != new.reasons
    OR old.strategy != new.strategy
    OR (old.state != new.state AND (old.state, new.state) != ('waiting', 'pending'))
) BEGIN
    DELETE FROM held WHERE document_id = new.id;
    INSERT INTO held SELECT * FROM document_causes WHERE document_id = new.id ON CONFLICT DO NOTHING;
END;

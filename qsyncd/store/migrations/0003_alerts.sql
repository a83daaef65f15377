-- Triggers keep these tables, so that no alert rule has to look through the documents.

-- Documents that were held and have not been resolved since. One that is only being tried again keeps its row.
CREATE TABLE unresolved (
    serial      INTEGER PRIMARY KEY AUTOINCREMENT, -- a new one for each new cause
    document_id INTEGER NOT NULL UNIQUE,
    strategy    TEXT NOT NULL REFERENCES strategies ON UPDATE CASCADE,
    state       TEXT NOT NULL,
    cause       TEXT,
    since       REAL NOT NULL -- never falls as the serial rises
) STRICT;

CREATE INDEX unresolved_state ON unresolved (strategy, state);

INSERT INTO unresolved SELECT NULL, id, strategy, state, json_extract(reasons, '$[0].code'), since
FROM documents WHERE state IN ('waiting', 'dead', 'conflict') ORDER BY since;

CREATE TRIGGER hold_document AFTER UPDATE OF state, reasons ON documents
WHEN (new.state = 'waiting' OR new.state = 'dead' OR new.state = 'conflict') AND NOT EXISTS (
    SELECT 1 FROM unresolved
    WHERE document_id = new.id AND state = new.state AND cause IS json_extract(new.reasons, '$[0].code')
) BEGIN
    DELETE FROM unresolved WHERE document_id = new.id;
    INSERT INTO unresolved VALUES (
        NULL, new.id, new.strategy, new.state, json_extract(new.reasons, '$[0].code'),
        max(new.since, coalesce((SELECT since FROM unresolved ORDER BY serial DESC LIMIT 1), 0))
    );
END;

CREATE TRIGGER release_document AFTER UPDATE OF state ON documents
WHEN new.state = 'delivered' OR new.state = 'skipped' OR new.state = 'ignored' BEGIN
    DELETE FROM unresolved WHERE document_id = new.id;
END;

-- The verdicts of a strategy's last 100 batches, since it was last resumed.
CREATE TABLE outcomes (
    strategy  TEXT NOT NULL REFERENCES strategies ON UPDATE CASCADE,
    batch     INTEGER NOT NULL,
    hour      INTEGER NOT NULL,
    delivered INTEGER NOT NULL,
    failed    INTEGER NOT NULL,
    PRIMARY KEY (strategy, batch)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER first_outcome_of_the_hour AFTER INSERT ON tallies WHEN new.delivered + new.failed BEGIN
    INSERT INTO outcomes SELECT new.strategy, coalesce(max(batch), 0) + 1, new.hour, new.delivered, new.failed
    FROM outcomes WHERE strategy = new.strategy;
END;

CREATE TRIGGER further_outcome AFTER UPDATE ON tallies
WHEN new.delivered + new.failed > old.delivered + old.failed BEGIN
    INSERT INTO outcomes
    SELECT new.strategy, coalesce(max(batch), 0) + 1, new.hour, new.delivered - old.delivered, new.failed - old.failed
    FROM outcomes WHERE strategy = new.strategy;
END;

CREATE TRIGGER drop_old_outcomes AFTER INSERT ON outcomes BEGIN
    DELETE FROM outcomes WHERE strategy = new.strategy AND batch <= new.batch - 100;
END;

CREATE TRIGGER forgive_on_resume AFTER DELETE ON pauses BEGIN
    DELETE FROM outcomes WHERE strategy = old.strategy;
END;

-- What each hour's polls were like.
CREATE TABLE poll_hours (
    strategy      TEXT NOT NULL REFERENCES strategies ON UPDATE CASCADE,
    hour          INTEGER NOT NULL,
    fruitful      INTEGER NOT NULL, -- one of them found something
    longest_empty INTEGER NOT NULL, -- the most that had been empty in a row
    PRIMARY KEY (strategy, hour)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER note_poll AFTER UPDATE OF polled_at ON strategies WHEN new.polled_at IS NOT NULL BEGIN
    INSERT INTO poll_hours VALUES (new.name, CAST(new.polled_at / 3600 AS INTEGER), NOT new.empty_polls, new.empty_polls)
    ON CONFLICT DO UPDATE
    SET fruitful = fruitful OR excluded.fruitful, longest_empty = max(longest_empty, excluded.longest_empty);
END;

-- The first pruning comes a day after the start.
INSERT INTO memory VALUES ('pruned at', unixepoch());

-- An owner is a team, a lone token, or nobody on a server without tokens.
ALTER TABLE quire_blobs ADD COLUMN owner text NOT NULL DEFAULT '';
CREATE INDEX quire_blobs_by_owner ON quire_blobs (owner, erase_at, size);

-- The results that jobs have stored so far are named only inside their JSON, and count for nobody until they expire.
UPDATE quire_blobs SET owner = j.owner FROM quire_jobs AS j WHERE j.source = quire_blobs.name;
UPDATE quire_blobs SET owner = f.owner FROM quire_files AS f WHERE f.content = quire_blobs.name;

CREATE TABLE quire_usage (
    owner   text NOT NULL,
    day     text NOT NULL,   -- as 2026-03-01, in UTC
    engine  text NOT NULL,   -- empty, as is outcome, in the row of processor time
    outcome text NOT NULL,
    amount  bigint NOT NULL, -- pages, or microseconds
    PRIMARY KEY (owner, day, engine, outcome)
);

-- The tokens that teams have, as the replica that last read them says.
CREATE TABLE quire_tokens (
    digest text PRIMARY KEY,
    team   text NOT NULL -- its owner
);

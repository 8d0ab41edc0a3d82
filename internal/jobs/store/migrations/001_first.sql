-- SQLite and Postgres both run this file. Times are Unix milliseconds.

-- A row is written before its blob and removed after it, so no blob is ever forgotten.
CREATE TABLE quire_blobs (
    name     text PRIMARY KEY,
    kind     text NOT NULL,
    size     bigint NOT NULL,
    erase_at bigint NOT NULL
);
CREATE INDEX quire_blobs_usage ON quire_blobs (kind, erase_at, size);
CREATE INDEX quire_blobs_due ON quire_blobs (erase_at);

CREATE TABLE quire_files (
    id         text PRIMARY KEY,
    owner      text NOT NULL,
    name       text NOT NULL,
    purpose    text NOT NULL,
    media_type text NOT NULL,
    size       bigint NOT NULL,
    content    text NOT NULL UNIQUE REFERENCES quire_blobs ON DELETE CASCADE,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL
);
CREATE INDEX quire_files_by_owner ON quire_files (owner, id);

CREATE TABLE quire_records (
    collection text NOT NULL,
    name       text NOT NULL,
    data       bytea NOT NULL,
    PRIMARY KEY (collection, name)
);

CREATE TABLE quire_jobs (
    id              text PRIMARY KEY, -- sorts by age
    owner           text NOT NULL,
    idempotency_key text,
    fingerprint     text NOT NULL,
    version         integer NOT NULL, -- of spec and outcome
    spec            text NOT NULL,    -- JSON: what was asked for
    password        bytea,
    source          text NOT NULL,    -- the upload's blob
    outcome         text NOT NULL,    -- JSON: what the pages do not say
    status          text NOT NULL,
    num_pages       integer NOT NULL,
    pages_done      integer NOT NULL DEFAULT 0,
    pages_unread    integer NOT NULL DEFAULT 0,
    pages_with_text integer NOT NULL DEFAULT 0,
    fetch_ms        bigint NOT NULL DEFAULT 0,
    read_ms         bigint NOT NULL DEFAULT 0,
    created_at      bigint NOT NULL,
    started_at      bigint,
    read_at         bigint,           -- when the last page was in
    finished_at     bigint
);
CREATE UNIQUE INDEX quire_jobs_by_key ON quire_jobs (owner, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX quire_jobs_by_owner ON quire_jobs (owner, id);
CREATE INDEX quire_jobs_by_status ON quire_jobs (owner, status, id);
CREATE INDEX quire_jobs_by_end ON quire_jobs (finished_at);

CREATE TABLE quire_pages (
    job     text NOT NULL REFERENCES quire_jobs ON DELETE CASCADE,
    place   integer NOT NULL, -- from 0, among the job's pages
    version integer NOT NULL, -- of data
    data    bytea NOT NULL,
    PRIMARY KEY (job, place)
);

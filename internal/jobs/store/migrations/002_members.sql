-- Each document inside an archive, a message or a PDF is a job of its own.
ALTER TABLE quire_jobs ADD COLUMN parent text;   -- the job of the file that was sent
ALTER TABLE quire_jobs ADD COLUMN place integer; -- from 0, among that job's members
CREATE UNIQUE INDEX quire_jobs_members ON quire_jobs (parent, place) WHERE parent IS NOT NULL;

-- A list of jobs leaves out members, and must not have to pass over them.
DROP INDEX quire_jobs_by_owner;
CREATE INDEX quire_jobs_listed ON quire_jobs (owner, id) WHERE parent IS NULL;
CREATE INDEX quire_jobs_listed_by_status ON quire_jobs (owner, status, id) WHERE parent IS NULL;

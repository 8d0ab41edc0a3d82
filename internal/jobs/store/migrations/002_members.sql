-- Each document inside an archive, a message or a PDF is a job of its own.
ALTER TABLE quire_jobs ADD COLUMN parent text;   -- the job of the file that was sent
ALTER TABLE quire_jobs ADD COLUMN place integer; -- from 0, among that job's members
CREATE UNIQUE INDEX quire_jobs_members ON quire_jobs (parent, place) WHERE parent IS NOT NULL;

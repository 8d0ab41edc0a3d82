package config

import "quire/internal/jobs/webhook"

// Jobs is the durable queue.
type Jobs struct {
	DatabaseURL string `key:"database_url" secret:"true" help:"A Postgres database for replicas to share, as postgres://user:password@host/database. Empty is SQLite in data.dir."`
	StorageURL  string `key:"storage_url" help:"Where uploads are kept: s3://bucket or file:///shared/folder. Empty is a folder in data.dir."`

	RetentionHours float64 `key:"retention_hours" default:"168" min:"0.0001" max:"876000" help:"How long a job and its result are kept after it ends."`
	Max            MiB     `key:"max_mb" default:"20480" help:"The space that the uploads and stored results of all jobs may use together. 0 is no limit."`
	MaxQueued      int     `key:"max_queued" default:"10000" min:"1" help:"How many jobs may be unfinished. One more gets a 429."`

	SlicePages  int `key:"slice_pages" default:"4" min:"1" max:"64" help:"Pages in a slice, the unit of work that a replica takes and that a crash costs."`
	Slices      int `key:"slices" default:"0" max:"1000" help:"Slices that one replica reads at once with its own engines. 0 follows its cores."`
	ModelSlices int `key:"model_slices" default:"8" min:"1" max:"1000" help:"Slices that one replica reads at once through a model server."`

	SliceTimeout      Seconds `key:"slice_timeout_s" default:"180" min:"1" help:"The time for one run of a slice. On Postgres, a dead replica's slices are taken over after this long."`
	ModelSliceTimeout Seconds `key:"model_slice_timeout_s" default:"900" min:"1" help:"The same, for a slice that a model server reads."`
	FinishTimeout     Seconds `key:"finish_timeout_s" default:"3600" min:"1" help:"The same, for extracting fields, building sections or writing a PDF once the pages are read."`
	MaxAttempts       int     `key:"max_attempts" default:"4" min:"2" max:"20" help:"How often a page that fails is tried before it is reported as unread."`
	Patience          Seconds `key:"patience_s" default:"1800" help:"How long a slice keeps trying while its engine is unreachable, or while it times out, before that counts as failing."`

	WebhookHosts  []string `key:"webhook_hosts" as:"hosts" help:"Hosts that a job's webhook_url may name. With none, no webhook is called."`
	WebhookSecret string   `key:"webhook_secret" secret:"true" help:"What webhooks are signed with: whsec_ and then a key in base64, or any text of 24 bytes or more."`
}

// check refuses replicas that would share their queue but not its documents.
func (j Jobs) check(r *report) {
	if j.DatabaseURL != "" && j.StorageURL == "" {
		r.problemf("jobs.database_url needs jobs.storage_url: a bucket or a folder that every replica can reach")
	}
	if _, err := webhook.Key(j.WebhookSecret); len(j.WebhookHosts) > 0 && err != nil {
		r.problemf("jobs.webhook_hosts needs jobs.webhook_secret, which %v", err)
	}
}

// Files is what clients store through /v1/files.
type Files struct {
	Max      MiB     `key:"max_mb" default:"10240" min:"1" help:"The disk space that stored files may use together."`
	TTLHours float64 `key:"ttl_hours" default:"24" min:"0.0001" max:"876000" help:"How long a stored file is kept."`
}

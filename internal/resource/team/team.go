// Package team says on whose behalf work is done. Turns, limits, stored data and usage all go by team.
package team

import "context"

// Team is those who share their jobs, files and schemas.
type Team struct {
	// Owner is what stored data is kept under: the name, or for a token that is in no team its Digest.
	Owner string
	// Name is for the log and the metrics.
	Name string
	// Operator lets it change the schemas that all teams share.
	Operator bool
	Limits   Limits
}

// Limits bounds what one team may take. 0 is no limit.
type Limits struct {
	// Requests are those under way on one replica. The others hold over all replicas.
	Requests    int
	QueuedPages int
	StoredBytes int64
}

// Anonymous is the team of a server that has no tokens.
var Anonymous = Team{Name: "anonymous", Operator: true}

type key struct{}

// With marks all that is done under the returned context as the team's.
func With(ctx context.Context, t Team) context.Context { return context.WithValue(ctx, key{}, t) }

// Of is the team that ctx works for. It has no Name for the server's own work.
func Of(ctx context.Context) Team {
	t, _ := ctx.Value(key{}).(Team)
	return t
}

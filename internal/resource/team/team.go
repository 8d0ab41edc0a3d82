// Package team says who work is for. Teams take turns at whatever is scarce, own what is stored, and have their own limits.
package team

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
)

// Unnamed is the name of every team that is only a token, and of the callers of a server without tokens.
const Unnamed = "unnamed"

// Digest is a token's SHA-256, in hexadecimal. Nothing keeps a token itself.
type Digest string

// DigestOf hashes a token.
func DigestOf(token string) Digest {
	sum := sha256.Sum256([]byte(token))
	return Digest(hex.EncodeToString(sum[:]))
}

// Limits bound what one team may take. 0 is no limit.
type Limits struct {
	Requests    int   `json:"max_requests,omitempty"`
	QueuedPages int   `json:"max_queued_pages,omitempty"`
	StoredBytes int64 `json:"max_stored_bytes,omitempty"`
}

// Team does not change once it is in a Directory.
type Team struct {
	// Name is for people, logs and metrics.
	Name string
	// Owner is what its data is stored under: "team:" and its name, a lone token's digest, or empty on a server without tokens.
	Owner string
	// Tokens are accepted. Former ones are not, but what they stored on their own is the team's too.
	Tokens, Former []Digest
	Limits
}

const ownerPrefix = "team:"

// Named makes a team that has a name.
func Named(name string) *Team { return &Team{Name: name, Owner: ownerPrefix + name} }

// IsNamed is false for a lone token.
func (t *Team) IsNamed() bool { return strings.HasPrefix(t.Owner, ownerPrefix) }

// Directory is all teams at one moment. The zero Directory lets anyone call.
type Directory struct {
	named   []*Team
	byToken map[Digest]*Team
	byOwner map[string]*Team
}

// NewDirectory makes each lone token a team by itself, unless a named team has it, or had.
func NewDirectory(named []*Team, lone []string) *Directory {
	d := &Directory{named: named, byToken: map[Digest]*Team{}, byOwner: map[string]*Team{}}
	for _, token := range lone {
		digest := DigestOf(token)
		t := &Team{Name: Unnamed, Owner: string(digest), Tokens: []Digest{digest}}
		d.byToken[digest], d.byOwner[t.Owner] = t, t
	}
	for _, t := range named {
		d.byOwner[t.Owner] = t
		for _, digest := range slices.Concat(t.Tokens, t.Former) {
			d.byOwner[string(digest)] = t
			delete(d.byToken, digest)
		}
		for _, digest := range t.Tokens {
			d.byToken[digest] = t
		}
	}
	return d
}

// Open reports whether callers need no token.
func (d *Directory) Open() bool { return len(d.byOwner) == 0 }

// Named lists the teams that have names. The caller must not change it.
func (d *Directory) Named() []*Team { return d.named }

// Names lists what teams may be called in metrics.
func (d *Directory) Names() []string {
	names := map[string]bool{Unnamed: true}
	for _, t := range d.named {
		names[t.Name] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// ByToken is nil for a token that is not accepted. Looking up a digest tells nothing of any token by the time that it takes.
func (d *Directory) ByToken(digest Digest) *Team { return d.byToken[digest] }

// ByOwner is the team that stored data belongs to. One that is gone has no tokens and no limits.
func (d *Directory) ByOwner(owner string) *Team {
	if t := d.byOwner[owner]; t != nil {
		return t
	}
	if name, named := strings.CutPrefix(owner, ownerPrefix); named {
		return Named(name)
	}
	return &Team{Name: Unnamed, Owner: owner}
}

type contextKey struct{}

// With marks all that is done under the returned context as a team's.
func With(ctx context.Context, t *Team) context.Context {
	return context.WithValue(ctx, contextKey{}, t)
}

var anyone = &Team{Name: Unnamed}

// Of is the team that a context's work is for.
func Of(ctx context.Context) *Team {
	if t, ok := ctx.Value(contextKey{}).(*Team); ok {
		return t
	}
	return anyone
}

// WithinShare reports whether a team that holds so much of what is full may have one more all the same. That is so while it has less than
// an equal share among the teams that want some, up to twice the limit for all. So one team can use all, and still shuts out no other.
func WithinShare(own, all, teams, limit int) bool {
	return own < max(1, limit/max(1, teams)) && all < 2*limit
}

package store

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"quire/internal/document"
	"quire/internal/resource/team"
)

// Sign lets whoever has the signature read one of the owner's files, on any
// replica, until the given second, or until the token that asked for it is revoked.
func (f *Files) Sign(ctx context.Context, owner string, token team.Digest, id string, until time.Time) (string, error) {
	if _, err := f.Get(ctx, owner, id); err != nil {
		return "", err
	}
	key, err := f.signingKey(ctx)
	return sign(key, token, id, until), err
}

// OpenSigned is Open for the holder of a signature. One that is wrong or has lapsed is CodeNotFound.
func (f *Files) OpenSigned(ctx context.Context, id string, until time.Time, signature string, teams *team.Directory,
) (File, io.ReadCloser, error) {
	key, err := f.signingKey(ctx)
	if err != nil {
		return File{}, nil, err
	}
	file, err := f.one(ctx, "id = $2", id)
	if err != nil && document.CodeOf(err) != document.CodeNotFound {
		return File{}, nil, err
	}
	tokens, failure := f.signers(ctx, file, teams)
	if failure != nil {
		return File{}, nil, failure
	}
	signedBy := func(token team.Digest) bool {
		return hmac.Equal([]byte(signature), []byte(sign(key, token, id, until)))
	}
	if err != nil || !slices.ContainsFunc(tokens, signedBy) || time.Now().Unix() > until.Unix() {
		return File{}, nil, document.Errorf(document.CodeNotFound,
			"the file or its URL has expired, or the URL was made with a token that is revoked, or was not signed by this service")
	}
	content, err := f.store.OpenBlob(ctx, file.blob)
	return file, content, err
}

// signers lists the tokens whose signatures hold for a file.
func (f *Files) signers(ctx context.Context, file File, teams *team.Directory) ([]team.Digest, error) {
	owner := teams.ByOwner(file.owner)
	tokens := slices.Clone(owner.Tokens)
	if !owner.IsNamed() {
		// Where the owner is one token, or anyone, a signature need not name that. Those of version 1 do not.
		if len(tokens) > 0 || teams.Open() && file.owner == "" {
			tokens = append(tokens, "")
		}
		return tokens, nil
	}
	// This replica may not have heard that a token of its own was moved into the file's team.
	moved, err := f.store.Strings(ctx, "SELECT digest FROM quire_tokens WHERE team = $1", file.owner)
	for _, digest := range moved {
		if t := teams.ByToken(team.Digest(digest)); t != nil && !t.IsNamed() {
			tokens = append(tokens, team.Digest(digest))
		}
	}
	return tokens, err
}

func sign(key []byte, token team.Digest, id string, until time.Time) string {
	mac := hmac.New(sha256.New, key)
	mac.Write(fmt.Appendf(nil, "%s%d %s", token, until.Unix(), id))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// signingKey is made on first use. Of replicas that race to make it, one wins and all read its key.
func (f *Files) signingKey(ctx context.Context) ([]byte, error) {
	const name = "urls"
	keys := f.store.Records("keys")
	key, err := keys.Read(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := keys.insert(ctx, name, []byte(rand.Text()), "NOTHING"); err != nil {
		return nil, err
	}
	return keys.Read(ctx, name)
}

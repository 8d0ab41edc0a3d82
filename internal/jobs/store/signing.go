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
	"time"

	"quire/internal/document"
)

// Sign lets whoever has the signature read one of the owner's files, on any
// replica, until the given second.
func (f *Files) Sign(ctx context.Context, owner, id string, until time.Time) (string, error) {
	if _, err := f.Get(ctx, owner, id); err != nil {
		return "", err
	}
	return f.signature(ctx, id, until)
}

// OpenSigned is Open for the holder of a signature, which acts for the file's owner only while
// current says that the owner has access. A signature that is wrong or has lapsed is CodeNotFound.
func (f *Files) OpenSigned(
	ctx context.Context, id string, until time.Time, signature string, current func(owner string) bool,
) (File, io.ReadCloser, error) {
	want, err := f.signature(ctx, id, until)
	if err != nil {
		return File{}, nil, err
	}
	lapsed := document.Errorf(document.CodeNotFound,
		"the file's URL has expired, was made with a token that is revoked, or was not signed by this service")
	if !hmac.Equal([]byte(signature), []byte(want)) || time.Now().Unix() > until.Unix() {
		return File{}, nil, lapsed
	}
	file, err := f.one(ctx, "id = $2", id)
	if err != nil {
		return File{}, nil, err
	}
	if !current(file.owner) {
		return File{}, nil, lapsed
	}
	content, err := f.store.OpenBlob(ctx, file.blob)
	return file, content, err
}

func (f *Files) signature(ctx context.Context, id string, until time.Time) (string, error) {
	key, err := f.signingKey(ctx)
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write(fmt.Appendf(nil, "%d %s", until.Unix(), id))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)), nil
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

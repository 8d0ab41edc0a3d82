package setup

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
)

// maxFileBytes is several times the largest download. It keeps a wrong server from filling the disk.
const maxFileBytes = 256 << 20

var errChecksum = errors.New("its checksum is not the pinned one")

// Installer downloads what is missing. Files appear whole and checked, or not at all.
type Installer struct {
	Paths
	// Endpoint is the Hugging Face hub, or a mirror of it.
	Endpoint string
	// Token, if set, is sent to Endpoint alone.
	Token string
	// Mirror is the URL or path of ONNX Runtime's wheel, or of a folder that holds it. Empty uses pip.
	Mirror string
	// Arch is the GOARCH to get the runtime for.
	Arch string
	// Progress hears of each download as it goes. Its total is -1 if unknown.
	Progress func(name string, done, total int64)
	// Waiting hears why a download pauses, when a server has asked for that.
	Waiting func(why error)
}

// Models makes sure that the pinned models are installed, and returns their folder.
func (in Installer) Models(ctx context.Context) (string, error) {
	if dir := Locate(in.Paths).ModelsDir; dir != "" && VerifyModels(dir) == nil {
		return dir, nil
	}
	dir := in.modelDirs()[0]
	for _, f := range modelFiles {
		err := verify(f.path(dir), f.sha256)
		if err == nil {
			continue
		}
		if in.ModelsDir != "" && !errors.Is(err, fs.ErrNotExist) { // it may be the user's own model
			return "", fmt.Errorf("%w; delete it to have it downloaded", err)
		}
		name := f.repository + "/" + f.name
		url := fmt.Sprintf("%s/PaddlePaddle/%s/resolve/%s/%s", in.Endpoint, f.repository, f.revision, f.name)
		if err := in.download(ctx, name, url, f.path(dir), f.sha256); err != nil {
			return "", fmt.Errorf("download %s: %w (%s)", name, err, in.hubAdvice(err))
		}
	}
	return dir, nil
}

// hubAdvice says what to change after a download from the hub has failed.
func (in Installer) hubAdvice(err error) string {
	switch status, _ := errors.AsType[statusError](err); {
	case status.code == http.StatusTooManyRequests && in.Token == "":
		return "the hub allows more requests with a token in HF_TOKEN or models.token"
	case status.code == http.StatusUnauthorized:
		return "check the token in HF_TOKEN or models.token"
	default:
		return "models.endpoint can name a mirror, and models.dir a copy"
	}
}

// VerifyModels checks the models in dir against the pinned checksums.
func VerifyModels(dir string) error {
	var errs []error
	for _, f := range modelFiles {
		errs = append(errs, verify(f.path(dir), f.sha256))
	}
	return cmp.Or(errs...)
}

func verify(path, want string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if filepath.Ext(path) == ".yml" { // as a checkout on Windows leaves it
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	if sum := sha256.Sum256(data); hex.EncodeToString(sum[:]) != want {
		return fmt.Errorf("%s: %w", path, errChecksum)
	}
	return nil
}

// writeChecked writes r to path, if it has the wanted checksum. An empty want accepts any.
func writeChecked(path string, r io.Reader, want string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	part, err := os.CreateTemp(filepath.Dir(path), ".part-*")
	if err != nil {
		return err
	}
	defer os.Remove(part.Name()) //nolint:errcheck // already gone once it is renamed
	defer part.Close()

	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(part, hash), io.LimitReader(r, maxFileBytes)); err != nil {
		return err
	}
	if want != "" && hex.EncodeToString(hash.Sum(nil)) != want {
		return errChecksum
	}
	if err := errors.Join(part.Chmod(0o644), part.Sync()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

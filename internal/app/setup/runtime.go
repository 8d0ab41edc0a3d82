package setup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// wheelPython picks one wheel of the release, whatever Python is installed. No Python runs it.
const wheelPython = "312"

// Runtime makes sure that ONNX Runtime is installed, and returns its library's path.
func (in Installer) Runtime(ctx context.Context) (string, error) {
	build, ok := runtimeBuilds[in.Arch]
	if in.Library != "" && in.Arch == runtime.GOARCH {
		_, err := os.Stat(in.Library) // the user's own build
		return in.Library, err
	}
	if !ok {
		return "", fmt.Errorf("there is no download for %s, only for amd64 and arm64; runtime.library can name another build", in.Arch)
	}
	in.Library = ""
	if found := Locate(in.Paths).Library; found != "" && verify(found, build.sha256) == nil {
		return found, nil
	}

	scratch, err := os.MkdirTemp("", "quire-setup-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // only tidies up
	wheel, err := in.fetchWheel(ctx, build, scratch)
	if err != nil {
		return "", fmt.Errorf("get the wheel: %w (runtime.mirror can name a copy of %s)", err, build.wheelName(wheelPython))
	}
	library := in.libraries()[0]
	if err := unpack(wheel, library, build.sha256); err != nil {
		return "", fmt.Errorf("unpack %s: %w", filepath.Base(wheel), err)
	}
	return library, nil
}

func (b runtimeBuild) wheelName(python string) string {
	return fmt.Sprintf("onnxruntime-%s-cp%s-cp%s-%s.whl", RuntimeVersion, python, python, b.platform)
}

// fetchWheel returns the path of the wheel, which it downloads into scratch if it is not local.
func (in Installer) fetchWheel(ctx context.Context, build runtimeBuild, scratch string) (string, error) {
	name := build.wheelName(wheelPython)
	if in.Mirror == "" {
		in.Progress(name, 0, -1)
		if err := pipDownload(ctx, build, scratch); err != nil {
			return "", err
		}
		return findWheel(build, scratch)
	}
	source, err := url.Parse(in.Mirror)
	if err != nil || (source.Scheme != "http" && source.Scheme != "https") {
		return findWheel(build, strings.TrimPrefix(in.Mirror, "file://"))
	}
	if !strings.HasSuffix(source.Path, ".whl") {
		source = source.JoinPath(name)
	}
	wheel := filepath.Join(scratch, name)
	return wheel, in.download(ctx, name, source.String(), wheel, "")
}

// findWheel takes the path of a wheel, or of a folder with one for any Python.
func findWheel(build runtimeBuild, path string) (string, error) {
	if isFile(path) {
		return path, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if match, _ := filepath.Match(build.wheelName("*"), entry.Name()); match {
			return filepath.Join(path, entry.Name()), nil
		}
	}
	return "", fmt.Errorf("%s does not hold it", path)
}

// pipDownload goes through pip so that the user's index, proxy and certificates apply.
func pipDownload(ctx context.Context, build runtimeBuild, dir string) error {
	for _, pip := range [][]string{{"python3", "-m", "pip"}, {"pip3"}, {"pip"}} {
		command := func(args ...string) *exec.Cmd {
			cmd := exec.CommandContext(ctx, pip[0], append(pip[1:], args...)...)
			cmd.Dir = dir // python -m would import from the current folder
			return cmd
		}
		if command("--version").Run() != nil {
			continue
		}
		output, err := command("download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", dir,
			"--python-version", wheelPython, "--platform", build.platform, "onnxruntime=="+RuntimeVersion).CombinedOutput()
		if err != nil {
			lines := strings.Split(strings.TrimSpace(string(output)), "\n")
			return fmt.Errorf("pip: %w: %s", err, lines[len(lines)-1])
		}
		return nil
	}
	return errors.New("pip is not installed (on Debian: apt install python3-pip)")
}

// unpack takes the library out of the wheel, and the notices that must travel with it.
func unpack(wheel, library, sha256 string) error {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return err
	}
	defer archive.Close()
	extract := func(name, path, sha256 string) error {
		file, err := archive.Open("onnxruntime/" + name)
		if err != nil {
			return err
		}
		defer file.Close()
		return writeChecked(path, file, sha256)
	}
	if err := extract("capi/"+libraryName+"."+RuntimeVersion, library, sha256); err != nil {
		return err
	}
	for _, notice := range []string{"LICENSE", "ThirdPartyNotices.txt"} {
		if err := extract(notice, filepath.Join(filepath.Dir(library), notice), ""); err != nil {
			return err
		}
	}
	return nil
}

// Package office has LibreOffice convert a document to PDF. This is the server's side: package child confines the program.
package office

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"quire/internal/document"
	"quire/internal/resource/spool"
	"quire/internal/resource/worker"
)

// Kind is the worker's name in worker.Kinds.
const Kind = "office"

// Bytes is the memory that LibreOffice takes for an ordinary document.
const Bytes = 96 << 20

// Command is what a worker turns into.
type Command struct {
	// Program is LibreOffice's own binary, and not the script that starts it.
	Program string `json:"program"`
	Args    []string
	// Dir is the only folder that it may write in.
	Dir string `json:"dir"`
}

// Converter runs one installation of LibreOffice.
type Converter struct {
	// OnCPU hears of the processor time that it takes.
	OnCPU   func(context.Context, time.Duration)
	program string
}

// Find takes the name or the path of LibreOffice's command.
func Find(command string) (*Converter, error) {
	path, err := exec.LookPath(command)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		path, err = exec.LookPath(filepath.Join(filepath.Dir(path), "soffice.bin"))
	}
	if err != nil {
		return nil, errors.New("LibreOffice was not found: install it (on Debian or Ubuntu, " +
			"`apt install libreoffice-writer libreoffice-calc libreoffice-impress`) or correct office.program, then restart")
	}
	return &Converter{program: path, OnCPU: func(context.Context, time.Duration) {}}, nil
}

// settings switch off macros, links and updates, and keep pictures as sharp as OCR needs them.
// The last has it skip the test of graphics that follows an upgrade, which takes more memory than most documents do.
const settings = `<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="MacroSecurityLevel"><value>3</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
</item>
<item oor:path="/org.openoffice.Office.Writer/Content/Update"><prop oor:name="Link"><value>2</value></prop></item>
<item oor:path="/org.openoffice.Office.Calc/Content/Update"><prop oor:name="Link"><value>1</value></prop></item>
<item oor:path="/org.openoffice.Office.Common/Filter/PDF/Export">
<prop oor:name="ReduceImageResolution"><value>false</value></prop>
<prop oor:name="UseLosslessCompression"><value>true</value></prop>
<prop oor:name="UseTaggedPDF"><value>true</value></prop>
<prop oor:name="ExportHiddenSlides"><value>true</value></prop>
</item>
<item oor:path="/org.openoffice.Setup/Product"><prop oor:name="ooSetupLastVersion"><value>999.0</value></prop></item>
</oor:items>
`

// Convert writes the PDF in dir, which it has to itself, and returns its path. The program is killed if it takes more than so many bytes.
func (c *Converter) Convert(ctx context.Context, file *os.File, extension, dir string, bytes int64) (string, error) {
	// Each document gets new settings, so that none can leave anything for the next.
	work := filepath.Join(dir, "work")
	defer os.RemoveAll(work) //nolint:errcheck // what is left goes with dir
	input, err := prepare(work, file, extension)
	if err != nil {
		return "", spool.Explain(err)
	}
	spec := &worker.Spec{Kind: Kind, MemoryCap: bytes}
	call := worker.Call{Args: Command{Program: c.program, Dir: work, Args: []string{
		"-env:UserInstallation=" + (&url.URL{Scheme: "file", Path: work}).String(), "-env:OSL_SOCKET_PATH=.", "-env:SecureUserConfig=false",
		"--headless", "--norestore", "--nolockcheck", "--convert-to", "pdf", "--outdir", work, input,
	}}}
	spent := func(cpu time.Duration) { c.OnCPU(ctx, cpu) }
	const startAgain = 81 // after it has filled in its settings
	status, err := worker.RunProgram(ctx, spec, call, spent)
	if err == nil && status == startAgain {
		status, err = worker.RunProgram(ctx, spec, call, spent)
	}
	if err != nil {
		return "", err
	}
	// What it leaves is as untrusted as the document, and could be a link.
	made, pdf := filepath.Join(work, "document.pdf"), filepath.Join(dir, "document.pdf")
	if info, err := os.Lstat(made); err != nil || !info.Mode().IsRegular() || status != 0 {
		return "", document.Errorf(document.CodeCorruptDocument, "LibreOffice cannot open the .%s file: it is damaged or has a password, "+
			"or LibreOffice's Writer, Calc or Impress is not installed", extension).Because(fmt.Errorf("exit status %d", status))
	}
	return pdf, os.Rename(made, pdf)
}

func prepare(work string, file *os.File, extension string) (input string, err error) {
	if err := os.MkdirAll(filepath.Join(work, "user"), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(work, "user", "registrymodifications.xcu"), []byte(settings), 0o600); err != nil {
		return "", err
	}
	duplicate, err := os.Create(filepath.Join(work, "document."+extension))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(duplicate, io.NewSectionReader(file, 0, math.MaxInt64))
	return duplicate.Name(), errors.Join(err, duplicate.Close())
}

package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"quire/internal/app"
)

// listLanguages says for each script that the built-in models lack whether Tesseract has data for it, or what to install.
func listLanguages(w io.Writer) error {
	scripts, problem := app.OtherScripts()
	var text strings.Builder
	text.WriteString("Latin, Cyrillic and Greek letters need nothing. Tesseract reads the other scripts, with its data for each.\n" +
		"These are Debian's and Ubuntu's packages. Restart the server once one is installed.\n\n")
	for _, s := range scripts {
		if len(s.Installed) > 0 {
			fmt.Fprintf(&text, "%s\tinstalled: %s\n", s.Language, strings.Join(s.Installed, ", "))
		} else {
			fmt.Fprintf(&text, "%s\tapt install %s\n", s.Language, s.Package)
		}
	}
	if problem != "" {
		fmt.Fprintf(&text, "\n%s\n", problem)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}

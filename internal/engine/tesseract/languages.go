package tesseract

import (
	"cmp"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/document/lang"
	"quire/internal/engine/tesseract/protocol"
)

// packageOf is the Debian package that has a model.
func packageOf(model string) string { return "tesseract-ocr-" + strings.ReplaceAll(model, "_", "-") }

// maxLanguages is how many models fit in a worker beside a page.
const maxLanguages = 4

// installed is the language models on this machine.
type installed struct {
	languages []lang.Language
	// auto is the plan for a page in an unknown language.
	auto protocol.ReadArgs
}

func newInstalled(names []string) installed {
	var in installed
	for _, name := range names {
		// Tesseract also lists its orientation and script models, which are not languages.
		if parsed, err := lang.Parse(name); err == nil && len(parsed) == 1 && parsed[0].Tesseract == name {
			in.languages = append(in.languages, parsed[0])
		}
	}
	if len(in.languages) == 0 {
		return in
	}
	latin, hasLatin := in.forScript(lang.Latin)
	in.auto = protocol.ReadArgs{Models: latin, Scripts: map[string]string{}, Latin: in.ofScript(lang.Latin)}
	if !hasLatin {
		in.auto.Models = in.languages[0].Tesseract
	}
	for _, s := range scripts {
		model, ok := in.forScript(s.code)
		if !ok {
			continue
		}
		if hasLatin && s.code != lang.Latin { // pages in any script have Latin names and addresses
			model += "+" + latin
		}
		for name := range strings.FieldsSeq(s.detected) {
			in.auto.Scripts[name] = cmp.Or(in.auto.Scripts[name], model)
		}
	}
	return in
}

// Languages names the installed language models.
func (e *Engine) Languages() []string {
	names := make([]string, len(e.installed.languages))
	for i, l := range e.installed.languages {
		names[i] = l.Tesseract
	}
	return names
}

func (in installed) ofScript(code lang.Script) []string {
	var models []string
	for _, l := range in.languages {
		if l.Script == code {
			models = append(models, l.Tesseract)
		}
	}
	return models
}

// forScript picks an installed model for a script. If there is none, it names the one to install.
func (in installed) forScript(code lang.Script) (model string, ok bool) {
	if i := slices.IndexFunc(scripts, func(s script) bool { return s.code == code }); i >= 0 {
		model = scripts[i].usual
	}
	models := in.ofScript(code)
	if len(models) > 0 && !slices.Contains(models, model) {
		model = models[0]
	}
	return model, len(models) > 0
}

// plan turns a request's tag into the models to read with.
func (in installed) plan(tag string) (protocol.ReadArgs, error) {
	var args protocol.ReadArgs
	languages, err := lang.Parse(tag)
	switch {
	case err != nil:
		return args, err
	case len(languages) == 0:
		return in.auto, nil
	case len(languages) > maxLanguages:
		return args, document.Errorf(document.CodeUnsupportedLanguage, "lang: tesseract reads at most %d languages at once", maxLanguages)
	}
	var models []string
	for _, l := range languages {
		model, ok := l.Tesseract, slices.Contains(in.ofScript(l.Script), l.Tesseract)
		if model == "" {
			model, ok = in.forScript(l.Script)
		}
		if !ok {
			return args, document.Errorf(document.CodeUnsupportedLanguage,
				"lang: %s needs Tesseract's %s model; on Debian or Ubuntu, run `apt install %s`, then restart",
				l.Tag, model, packageOf(model))
		}
		if !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	args.Models = strings.Join(models, "+")
	if tag == "latin" {
		args.Latin = in.auto.Latin
	}
	return args, nil
}

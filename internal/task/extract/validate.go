package extract

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"quire/internal/document"
	"quire/internal/resource/budget"
)

const (
	schemaURL = "quire:///schema"
	// maxSteps stops a small schema whose references double at each level from running for years.
	maxSteps = 100_000
	// maxDepth keeps compiling cheap: the library's cost grows with the square of a schema's depth.
	maxDepth         = 64
	longestComplaint = 1000
)

var errTooInvolved = errors.New("the schema is too involved to check the fields against")

// Compiling runs a step that compiles a JSON Schema of this size, which takes many times that.
func Compiling(ctx context.Context, heap *budget.Heap, size int, step func() error) (err error) {
	const factor = 200
	if waitErr := heap.Work(ctx, factor*int64(size), func() { err = step() }); waitErr != nil {
		return waitErr
	}
	return err
}

// validator checks values against one JSON Schema. It takes one caller at a time.
type validator struct {
	schema *jsonschema.Schema
	steps  int
}

func newValidator(body json.RawMessage) (*validator, error) {
	invalid := func(why string) error {
		return document.Errorf(document.CodeInvalidRequest, "the schema is not a usable JSON Schema: %s", why)
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return nil, invalid(complaint(err))
	}
	if depth(doc) > maxDepth {
		return nil, invalid("it is nested too deeply")
	}

	v := &validator{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{}) // the default one reads files
	// The library has no limit of its own, but it runs an extension for every subschema that it applies.
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL: "quire:///steps",
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) {
			return stepCounter{v}, nil
		},
	})
	compiler.AssertVocabs()
	if err := compiler.AddResource(schemaURL, doc); err != nil {
		return nil, invalid(complaint(err))
	}
	if v.schema, err = compiler.Compile(schemaURL); err != nil {
		return nil, invalid(complaint(err))
	}
	return v, nil
}

// violation says how fields break the schema, or is empty.
func (v *validator) violation(fields json.RawMessage) (why string) {
	defer func() {
		if stopped := recover(); stopped == errTooInvolved { //nolint:errorlint // the panic's value is not wrapped
			why = errTooInvolved.Error()
		} else if stopped != nil {
			panic(stopped)
		}
	}()
	v.steps = 0
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(fields))
	if err == nil {
		err = v.schema.Validate(value)
	}
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		for len(failure.Causes) > 0 {
			failure = failure.Causes[0]
		}
		err = failure
	}
	if err != nil {
		return complaint(err)
	}
	return ""
}

type stepCounter struct{ v *validator }

func (c stepCounter) Validate(*jsonschema.ValidatorContext, any) {
	if c.v.steps++; c.v.steps > maxSteps {
		panic(errTooInvolved)
	}
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("references to other documents are not followed")
}

func complaint(err error) string {
	text := strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), schemaURL, "")), " ")
	return strings.ToValidUTF8(text[:min(len(text), longestComplaint)], "")
}

func depth(value any) int {
	deepest := 0
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			deepest = max(deepest, depth(member))
		}
	case []any:
		for _, item := range value {
			deepest = max(deepest, depth(item))
		}
	}
	return deepest + 1
}

package extract

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"quire/internal/document"
)

const (
	// MaxSchemaBytes bounds a schema, which goes whole into every prompt.
	MaxSchemaBytes = 64 << 10
	maxUserSchemas = 1000
	storedVersion  = 1
)

// The kinds of schema.
const (
	TypeTemplate   = "template"   // an example of the answer, whose values describe what goes there
	TypeJSONSchema = "jsonschema" // a JSON Schema, which the answer is checked against
)

//go:embed builtin/*.json
var builtin embed.FS

var validName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,128}$`)

// Schema says which fields to extract.
type Schema struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Language    string          `json:"language"`
	Type        string          `json:"type"`
	PromptHint  string          `json:"prompt_hint"`
	Body        json.RawMessage `json:"schema"`
}

// Listing is a schema without its body.
type Listing struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Language    string `json:"language"`
	Type        string `json:"type"`
	Source      string `json:"source"` // "builtin", "shared" or "user"
}

// stored is a schema at rest.
type stored struct {
	Version int `json:"version"`
	Schema
}

// Storage keeps small named records, where every replica can see them.
type Storage interface {
	// Read returns fs.ErrNotExist for a name that has no record.
	Read(ctx context.Context, name string) ([]byte, error)
	// Write replaces a record at once: a reader sees the old one or the new.
	Write(ctx context.Context, name string, data []byte) error
	// Remove returns fs.ErrNotExist for a name that has no record.
	Remove(ctx context.Context, name string) error
	Names(ctx context.Context) ([]string, error)
}

// Store holds users' schemas over the operator's, and those over the built-in ones. It caches none of the users', so replicas agree.
type Store struct {
	storage Storage
	shared  map[string]Schema
}

// NewStore makes a store. Without storage, users can add no schemas.
func NewStore(storage Storage, shared map[string]Schema) *Store {
	if storage == nil {
		storage = noStorage{}
	}
	return &Store{storage: storage, shared: shared}
}

// ParseSchema reads a schema's file, which may hold anything that a request's schema field may.
func ParseSchema(name string, data []byte) (Schema, error) {
	schema, err := parseInline(data)
	schema.Name, schema.Type = name, cmp.Or(schema.Type, TypeTemplate)
	return schema, cmp.Or(err, checkName(name), schema.check())
}

// List calls each for every schema, by name. Their descriptions together may be too large to hold.
func (s *Store) List(ctx context.Context, each func(Listing) error) error {
	names, err := s.storage.Names(ctx)
	if err != nil {
		return fmt.Errorf("list schemas: %w", err)
	}
	files, _ := builtin.ReadDir("builtin") // it is compiled in
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".json"))
	}
	names = slices.AppendSeq(names, maps.Keys(s.shared))
	slices.Sort(names)

	for _, name := range slices.Compact(names) {
		schema, source, err := s.find(ctx, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted just now
		}
		if document.CodeOf(err) == document.CodeInternal && source != "" {
			schema.Description, schema.Type, err = document.AsError(err).Message, TypeTemplate, nil // one bad record must not hide the rest
		}
		if err == nil {
			err = each(Listing{Name: name, Description: schema.Description, Language: schema.Language, Type: schema.Type, Source: source})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Get gives one schema. An unknown name is CodeInvalidRequest.
func (s *Store) Get(ctx context.Context, name string) (Schema, error) {
	if err := checkName(name); err != nil {
		return Schema{}, err
	}
	schema, _, err := s.find(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return Schema{}, document.Errorf(document.CodeInvalidRequest, "unknown schema %q; GET /v1/ocr/schemas lists them", name)
	}
	return schema, err
}

func (s *Store) find(ctx context.Context, name string) (schema Schema, source string, err error) {
	data, err := s.storage.Read(ctx, name)
	if source = "user"; errors.Is(err, fs.ErrNotExist) {
		if shared, ok := s.shared[name]; ok {
			return shared, "shared", nil
		}
		source = "builtin"
		data, err = builtin.ReadFile("builtin/" + name + ".json")
	}
	if err != nil {
		return Schema{}, "", fmt.Errorf("read schema: %w", err)
	}
	var record stored
	err = json.Unmarshal(data, &record)
	switch {
	case record.Version > storedVersion:
		return Schema{}, source, document.Errorf(document.CodeInternal,
			"schema %q was stored by a newer Quire, in format %d; upgrade, or delete it", name, record.Version)
	case err != nil:
		return Schema{}, source, document.Errorf(document.CodeInternal, "schema %q is damaged; store it again, or delete it", name).Because(err)
	}
	return record.Schema, source, nil
}

// Put stores a schema in place of any with its name, and returns it with its defaults filled in.
func (s *Store) Put(ctx context.Context, schema Schema) (Schema, error) {
	schema.Name, schema.Type = strings.TrimSpace(schema.Name), cmp.Or(schema.Type, TypeTemplate)
	if schema.Body = bytes.TrimSpace(schema.Body); len(schema.Body) == 0 || string(schema.Body) == "null" {
		schema.Body = json.RawMessage("{}")
	}
	data, err := json.Marshal(stored{Version: storedVersion, Schema: schema})
	if err != nil || schema.Body[0] != '{' {
		return Schema{}, document.Errorf(document.CodeInvalidField, "schema must be a JSON object")
	}
	if err := cmp.Or(checkName(schema.Name), schema.check()); err != nil {
		return Schema{}, err
	}

	names, err := s.storage.Names(ctx)
	if err != nil {
		return Schema{}, fmt.Errorf("list schemas: %w", err)
	}
	if len(names) >= maxUserSchemas && !slices.Contains(names, schema.Name) {
		return Schema{}, document.Errorf(document.CodeTooLarge, "the store is full at %d schemas; delete one first", maxUserSchemas)
	}
	if err := s.storage.Write(ctx, schema.Name, data); err != nil {
		return Schema{}, fmt.Errorf("store schema: %w", err)
	}
	return schema, nil
}

// Delete removes a user's schema. Any other name is CodeNotFound.
func (s *Store) Delete(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	err := s.storage.Remove(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return document.Errorf(document.CodeNotFound, "there is no user schema %q; built-in and shared ones cannot be deleted", name)
	}
	return err
}

func checkName(name string) error {
	if !validName.MatchString(name) || strings.Trim(name, ".") == "" {
		return document.Errorf(document.CodeInvalidRequest, `a schema needs a name of 1 to 128 letters, digits, ".", "_" or "-"`)
	}
	return nil
}

// Size is the bytes of all that a caller can write in the schema, but for its name.
func (s Schema) Size() int {
	return len(s.Body) + len(s.Description) + len(s.Language) + len(s.Type) + len(s.PromptHint)
}

// check refuses a schema that could never be used.
func (s Schema) check() error {
	if s.Size() > MaxSchemaBytes {
		return document.Errorf(document.CodeTooLarge, "the schema is over the limit of %d KiB", MaxSchemaBytes>>10)
	}
	if s.Type != TypeJSONSchema {
		return nil
	}
	_, err := newValidator(s.Body)
	return err
}

type noStorage struct{}

func (noStorage) Read(context.Context, string) ([]byte, error) { return nil, fs.ErrNotExist }
func (noStorage) Remove(context.Context, string) error         { return fs.ErrNotExist }
func (noStorage) Names(context.Context) ([]string, error)      { return nil, nil }

func (noStorage) Write(context.Context, string, []byte) error {
	return document.Errorf(document.CodeNotConfigured, "only a running server stores schemas")
}

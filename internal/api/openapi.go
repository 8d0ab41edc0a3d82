package api

import (
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"go.yaml.in/yaml/v3"

	"quire/internal/api/server"
)

// fragments holds the OpenAPI description, a file for each area of the API.
//
//go:embed openapi/*.yaml
var fragments embed.FS

// describe merges the fragments into one JSON text.
func describe() ([]byte, error) {
	files, err := fragments.ReadDir("openapi")
	if err != nil {
		return nil, err
	}
	whole := map[string]any{}
	for _, file := range files {
		text, err := fragments.ReadFile("openapi/" + file.Name())
		if err != nil {
			return nil, err
		}
		var fragment map[string]any
		if err = yaml.Unmarshal(text, &fragment); err == nil {
			err = merge(whole, fragment)
		}
		if err != nil {
			return nil, fmt.Errorf("openapi/%s: %w", file.Name(), err)
		}
	}
	return json.Marshal(whole)
}

func merge(into, from map[string]any) error {
	for key, value := range from {
		if into[key] == nil {
			into[key] = value
			continue
		}
		have, haveMap := into[key].(map[string]any)
		more, moreMap := value.(map[string]any)
		if !haveMap || !moreMap {
			return fmt.Errorf("%s is defined twice", key)
		}
		if err := merge(have, more); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

func mountOpenAPI(s *server.Server) error {
	description, err := describe()
	s.Public.With(server.Quietly).Get("/openapi.json", s.Handle(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Content-Type", "application/json")
		start := "{"
		// Without servers, a client takes the paths from the root of the host.
		if root := s.Reference(r, "/"); root != "/" {
			quoted, _ := json.Marshal(strings.TrimSuffix(root, "/")) // a string always encodes
			start = fmt.Sprintf(`{"servers":[{"url":%s}],`, quoted)
		}
		_, err := fmt.Fprintf(w, "%s%s\n", start, description[1:])
		return err
	}))
	return err
}

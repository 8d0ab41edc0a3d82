package api

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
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
	var whole object
	for _, file := range files {
		text, err := fragments.ReadFile("openapi/" + file.Name())
		if err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(text, &whole); err != nil {
			return nil, fmt.Errorf("openapi/%s: %w", file.Name(), err)
		}
	}
	return json.Marshal(&whole)
}

// object is a mapping that keeps its order, which a map would not. Generators of clients type
// an operation by its first media type, and order a method's arguments as the fields are.
type object []member

type member struct {
	key   string
	value any
}

// UnmarshalYAML adds a mapping to what o has. Only a mapping may be defined twice, and is then added to in turn.
func (o *object) UnmarshalYAML(mapping *yaml.Node) error {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, node := pair[0].Value, cmp.Or(pair[1].Alias, pair[1])
		var err error
		switch i := slices.IndexFunc(*o, func(m member) bool { return m.key == key }); {
		case key == "<<":
			err = o.UnmarshalYAML(node)
		case i < 0:
			*o = append(*o, member{key: key})
			(*o)[len(*o)-1].value, err = decode(node)
		default:
			earlier, ok := (*o)[i].value.(*object)
			if !ok || node.Kind != yaml.MappingNode {
				return fmt.Errorf("%s is defined twice", key)
			}
			err = earlier.UnmarshalYAML(node)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

func decode(node *yaml.Node) (value any, err error) {
	switch node = cmp.Or(node.Alias, node); node.Kind {
	case yaml.MappingNode:
		o := new(object)
		return o, o.UnmarshalYAML(node)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = decode(node.Content[i])
		}
		return list, err
	default:
		err = node.Decode(&value)
		return value, err
	}
}

// MarshalJSON implements json.Marshaler.
func (o *object) MarshalJSON() ([]byte, error) {
	members := make([]string, len(*o))
	for i, m := range *o {
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		members[i] = fmt.Sprintf("%q:%s", m.key, value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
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

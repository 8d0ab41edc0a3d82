package config

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"quire/internal/resource/team"
)

// Directory reads the teams, and adds the tokens that are in none.
func (s Server) Directory() (*team.Directory, error) {
	if s.TeamsFile == "" {
		return team.NewDirectory(nil, s.Tokens), nil
	}
	text, err := ReadText(s.TeamsFile)
	if err != nil {
		return nil, fmt.Errorf("server.teams_file: %w", err)
	}
	teams, err := parseTeams(text)
	if err != nil {
		return nil, fmt.Errorf("server.teams_file: %s: %w", s.TeamsFile, err)
	}
	return team.NewDirectory(teams, s.Tokens), nil
}

var (
	teamName   = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)
	tokenHash  = regexp.MustCompile(`^[0-9a-f]{64}$`)
	syntaxLine = regexp.MustCompile(`line \d+`)
)

// teamsParser's errors give a line, and never quote the file, any word of which may be a token.
type teamsParser struct{ seen map[team.Digest]int }

func lineError(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d %s", node.Line, fmt.Sprintf(format, args...))
}

func parseTeams(text string) (teams []*team.Team, err error) {
	var file yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&file); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, errors.New(strings.TrimSpace(syntaxLine.FindString(err.Error()) + " is not valid YAML: look for a tab, a quote or a colon"))
	case err != nil || file.Content[0].Kind != yaml.MappingNode || len(file.Content[0].Content) == 0:
		return nil, errors.New("it names no team: write a team's name and a colon, and under that its tokens")
	}
	if more := new(yaml.Node); !errors.Is(decoder.Decode(more), io.EOF) && (len(more.Content) == 0 || more.Content[0].Tag != "!!null") {
		return nil, errors.New("it has a second document, after a line of ---")
	}
	p := teamsParser{seen: map[team.Digest]int{}}
	for pair := range slices.Chunk(file.Content[0].Content, 2) {
		name := pair[0].Value
		switch {
		case !teamName.MatchString(name) || name == team.Unnamed:
			return nil, lineError(pair[0], "has no name for a team: use small letters, digits, - and _, and not %s", team.Unnamed)
		case slices.ContainsFunc(teams, func(t *team.Team) bool { return t.Name == name }):
			return nil, lineError(pair[0], "names a team for the second time")
		}
		teams = append(teams, team.Named(name))
		if err := p.fill(teams[len(teams)-1], pair[1]); err != nil {
			return nil, err
		}
	}
	return teams, nil
}

func (p teamsParser) fill(t *team.Team, entries *yaml.Node) error {
	const keys = "tokens, former_tokens, max_requests, max_queued_pages or max_stored_mb"
	if entries.Kind != yaml.MappingNode {
		return lineError(entries, "should have a team's keys, indented under its name: %s", keys)
	}
	given, storedMiB := map[string]bool{}, 0
	for pair := range slices.Chunk(entries.Content, 2) {
		key, value := pair[0].Value, pair[1]
		limit := map[string]*int{"max_requests": &t.Requests, "max_queued_pages": &t.QueuedPages, "max_stored_mb": &storedMiB}[key]
		var err error
		switch tokens := map[string]*[]team.Digest{"tokens": &t.Tokens, "former_tokens": &t.Former}[key]; {
		case given[key]:
			err = lineError(pair[0], "has %s for the second time", key)
		case tokens != nil:
			*tokens, err = p.digests(value)
		case limit == nil:
			err = lineError(pair[0], "has a key that is not %s", keys)
		case value.Tag == "!!float" || value.Decode(limit) != nil || *limit < 0 || *limit > 1<<40:
			err = lineError(value, "should give %s as a whole number, with no unit", key)
		}
		if given[key] = true; err != nil {
			return err
		}
	}
	t.StoredBytes = MiB(storedMiB).Bytes()
	return nil
}

// digests takes a list of tokens, or one.
func (p teamsParser) digests(value *yaml.Node) (digests []team.Digest, err error) {
	items := value.Content
	if value.Kind != yaml.SequenceNode && value.Tag != "!!null" {
		items = []*yaml.Node{value}
	}
	for _, item := range items {
		digest := team.DigestOf(item.Value)
		hash, hashed := strings.CutPrefix(strings.ToLower(item.Value), "sha256:")
		switch {
		case item.Kind != yaml.ScalarNode || item.Tag == "!!null" || item.Value == "" ||
			notAToken.MatchString(item.Value) || strings.Contains(item.Value, ","):
			return nil, lineError(item, "has something other than a bare token: write each after a dash on its own line, "+
				"in ASCII and with no spaces, commas or ${variables}")
		case hashed && !tokenHash.MatchString(hash):
			return nil, lineError(item, "should have 64 hexadecimal digits after sha256:")
		case hashed:
			digest = team.Digest(hash)
		}
		if digest == team.DigestOf("") { // as a command prints for a variable that is not set
			return nil, lineError(item, "has the hash of an empty token")
		}
		if line, twice := p.seen[digest]; twice {
			return nil, lineError(item, "has the same token as line %d", line)
		}
		p.seen[digest], digests = item.Line, append(digests, digest)
	}
	return digests, nil
}

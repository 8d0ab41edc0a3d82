package config

import (
	"reflect"
	"regexp"
	"strings"
)

var (
	aboutOutput = regexp.MustCompile(`^(ocr\.|vlm\.|models\.dir$)`)
	// These decide when a page is read, or whether, but not what it is found to say.
	aboutCapacity = regexp.MustCompile(`_(instances|workers|window|concurrency|requests|mb|timeout|s)$|^ocr\.max_(pages|batch_files|members)$`)
)

// OutputSettings lists the settings that can change a result and that differ from their defaults, without secrets.
func (c *Config) OutputSettings() map[string]string {
	changed, defaults := map[string]string{}, Default().settings()
	for i, s := range c.settings() {
		if c.sources[s.key] == "" || s.secret() || !aboutOutput.MatchString(s.key) || aboutCapacity.MatchString(s.key) ||
			reflect.DeepEqual(s.value.Interface(), defaults[i].value.Interface()) {
			continue
		}
		changed[s.key] = flow(s.public())
		if strings.HasSuffix(s.key, fileSuffix) {
			changed[s.key], _ = ReadText(s.value.String()) // the engine that needs it reports a fault
		}
	}
	return changed
}

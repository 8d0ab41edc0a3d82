package e2e

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testenv"
)

func TestEveryAlertFiresAndOnlyThen(t *testing.T) {
	t.Parallel()
	const cases = "../../deploy/monitoring/alerts_test.yaml"
	testenv.Output(t, "promtool", "test", "rules", cases)

	rules, err := os.ReadFile("../../deploy/monitoring/alerts.yaml")
	require.NoError(t, err)
	tests, err := os.ReadFile(cases)
	require.NoError(t, err)
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllSubmatch(rules, -1)
	require.NotEmpty(t, alerts)
	for _, alert := range alerts {
		assert.Contains(t, string(tests), "alertname: "+string(alert[1])+"\n")
	}
}

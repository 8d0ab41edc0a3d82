package metrics

import (
	"strconv"
	"time"
)

// ExpectTeams starts these teams' counts of jobs at 0, without which an alert would miss the first that fail.
func (m *Metrics) ExpectTeams(names []string) {
	for _, name := range names {
		for _, outcome := range []string{"done", "failed", "cancelled"} {
			m.jobs.WithLabelValues(name, outcome)
		}
	}
}

// Job counts a job that has ended.
func (m *Metrics) Job(team, outcome string) { m.jobs.WithLabelValues(team, outcome).Inc() }

// TeamRequest counts an answer to a team.
func (m *Metrics) TeamRequest(team string, status int) {
	m.teamRequests.WithLabelValues(team, strconv.Itoa(status)).Inc()
}

// TeamCPU adds to the processor time that workers have spent for a team.
func (m *Metrics) TeamCPU(team string, spent time.Duration) {
	m.teamCPU.WithLabelValues(team).Add(max(0, spent.Seconds()))
}

// TeamsStored sets the bytes that teams have stored, by their names.
func (m *Metrics) TeamsStored(bytes map[string]int64) {
	m.teamStored.Reset() // a team may be gone
	for name, size := range bytes {
		m.teamStored.WithLabelValues(name).Set(float64(size))
	}
}

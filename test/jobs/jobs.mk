.PHONY: bench-jobs soak-jobs

JOBS_BENCH = QUIRE_TEST_BINARY=$(CURDIR)/bin/quire go test ./test/jobs -run '^$$' -benchtime 1x -bench

bench-jobs: test-deps ## Time jobs against direct calls, on two replicas, among 100,000 others and behind another team's
	$(JOBS_BENCH) 'DirectCall|TwoReplicas|ManyFinishedJobs|BehindAnotherTeam'

soak-jobs: test-deps ## Kill the server 20 times during 30 jobs, on SQLite and on Postgres
	$(JOBS_BENCH) TwentyKills

.PHONY: bench-jobs soak-jobs

JOBS_BENCH = QUIRE_TEST_BINARY=$(CURDIR)/bin/quire go test ./test/jobs -run '^$$' -benchtime 1x -bench

bench-jobs: test-deps ## Time jobs against direct calls, on two replicas, and among 100,000 others
	$(JOBS_BENCH) 'DirectCall|TwoReplicas|ManyFinishedJobs'

soak-jobs: test-deps ## Kill the server 20 times during 30 jobs, on SQLite and on Postgres
	$(JOBS_BENCH) TwentyKills

.PHONY: bench

bench: test-deps ## Measure speed and accuracy beside the peers. PAGES=dir and FILES=dir name your own; ONLY=Peers runs one part.
	$(DEPS) bench
	QUIRE_TEST_BINARY=$(CURDIR)/bin/quire BENCH_PAGES=$(abspath $(PAGES)) BENCH_FILES=$(abspath $(FILES)) \
		BENCH_UNORDERED='$(UNORDERED)' BENCH_SYSTEMS='$(SYSTEMS)' \
		go test -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x -timeout 60m ./test/bench

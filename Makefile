# `make help` lists the targets. More of them are in test/, deploy/ and training/.

BUILD_NAME = $(or $(VERSION),$(shell git describe --tags --always --dirty 2>/dev/null))
DEPS := test/deps/install.sh
FUZZTIME ?= 2m

# SQLite's C is the longest step of a cold build, and longer still at the default of -O2 -g.
export CGO_CFLAGS ?= -O1

# Each test runs once: under the race detector where goroutines share state, and plain elsewhere.
RACE_PACKAGES = $(shell go list $(addprefix ./internal/, \
	api api/metrics api/server/... cli/... jobs/... llm/gate pipeline pipeline/textlayer raster resource/... task/...))
PLAIN_PACKAGES = $(filter-out $(RACE_PACKAGES) quire/test/e2e quire/test/jobs,$(shell go list ./...))
# The API and jobs are mostly tested through the binary, so test/jobs and these tests of test/e2e get a race build of it.
RACE_E2E := ^Test(Contract|AFullQueue|AShortRequestPasses|Shutdown|StalledUploads|SectionsWithAModel|MistralOCR|OpenWebUI)
# These move too many bytes for a race build.
LARGE_PACKAGES := ./internal/raster ./internal/task/sections ./test/jobs
LARGE := ^Test(SlowReadersHold|MemoryDoesNotFollow|EveryHeadingOfAPage|APageOfALargeDocument|TooSmallAReservation|PagesAboveTheCeiling)
# A race build starts bin/quire as its worker, except in the tests of worker itself, which bring their own.
RACE := -race -ldflags '-X quire/internal/resource/worker.executable=$(CURDIR)/bin/quire' -ldflags quire/internal/resource/worker=

.DEFAULT_GOAL := build
.PHONY: build run test test-plain test-race race-build race-served race-packages test-webpage test-deps fuzz lint clean help

ifeq ($(shell uname -s),Linux)

build: ## Build bin/quire
	@command -v go >/dev/null || { echo "Quire needs Go 1.26 or later: https://go.dev/dl/" >&2; exit 1; }
	@command -v "$$(go env CC)" >/dev/null || $(DEPS) apt gcc libc6-dev
	CGO_ENABLED=1 go build -ldflags '-X quire/internal/cli.version=$(BUILD_NAME)' -o bin/quire ./cmd/quire

run: build ## Build, get ONNX Runtime, try to get PP-OCRv6, and serve
	@bin/quire setup runtime || { [ $$? -eq 1 ] && $(DEPS) tesseract; }
	@bin/quire setup models || [ $$? -eq 1 ]
	@exec bin/quire serve

else

build run:
	@echo "Quire runs on Linux. On this system, use Docker:"
	@echo "  docker buildx build -t quire . && docker run --rm -m 1g -p 127.0.0.1:8776:8776 -e QUIRE_SERVER_ALLOW_UNAUTHENTICATED=true quire"
	@exit 1

endif

# Each part alone leaves a core idle while it waits for servers. Vetting is left to lint, which does all of it.
test: ## Run the tests, against real parts
	@$(MAKE) --no-print-directory --jobs=3 test-plain test-race test-webpage

test-plain test-webpage: export QUIRE_TEST_BINARY := $(CURDIR)/bin/quire
test-plain: test-deps
	go test -vet=off $(PLAIN_PACKAGES)
	go test -vet=off -skip '$(RACE_E2E)|^TestWebPage' ./test/e2e
	go test -vet=off -run '$(LARGE)' $(LARGE_PACKAGES)

test-webpage: test-deps ## Run only the web page's tests, in Chromium and Firefox
	go test -vet=off -count=1 -run '^TestWebPage' ./test/e2e

test-race: race-served race-packages ## Run only the tests that use the race detector
race-served race-packages: export GORACE := halt_on_error=1 atexit_sleep_ms=0
race-served race-packages: export QUIRE_TEST_BINARY := $(CURDIR)/bin/quire-race

# Test binaries cannot use the pdfium that bin/quire has compiled, and a race build is slow to compile it: a plain one goes first.
race-build: test-deps
	go test -vet=off -count=1 -run '^$$' ./internal/raster
	CGO_CFLAGS=-O0 go build $(RACE) -o bin/quire-race ./cmd/quire

race-served: race-build
	go test -vet=off -count=1 -skip '$(LARGE)' ./test/jobs
	go test -vet=off -count=1 -run '$(RACE_E2E)' ./test/e2e

race-packages: race-build
	CGO_CFLAGS=-O0 go test -vet=off -count=1 -skip '$(LARGE)' $(RACE) $(RACE_PACKAGES)

test-deps: ## Build, and install what the tests need, with the runtime and the models under .cache
	$(DEPS) tests & $(MAKE) --no-print-directory build; built=$$?; wait $$! && exit $$built
	bin/quire setup runtime --data.dir .cache
	bin/quire setup models --models.dir .cache/models

fuzz: ## Run each fuzz target for FUZZTIME (2m). ONLY=regexp picks some; failing inputs go to testdata/fuzz.
	@status=0; for target in $$(grep -rHoE --include='*_test.go' '^func Fuzz\w*' cmd internal test | sed 's/:func /:/' | grep -E '$(ONLY)'); do \
		echo "$$target"; \
		go test -vet=off "./$${target%/*}" -run '^$$' -fuzz "^$${target#*:}$$" -fuzztime $(FUZZTIME) || status=1; \
	done; exit $$status

lint: ## Run every linter and type checker
	TAGS=soak,model test/lint/run.sh

clean: ## Remove what was built; .cache stays
	rm -rf bin dist

help: ## List the targets
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1|\2/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "%-12s %s\n", $$1, $$2 }'

-include $(wildcard test/*.mk test/*/*.mk deploy/*.mk training/*.mk)

.PHONY: soak soak-short

SOAK = QUIRE_TEST_BINARY=$(CURDIR)/bin/quire go test -vet=off -tags soak -count=1 -v ./test/soak

soak: test-deps ## Prove the memory promise under load and faults. FILES=dir adds your own files to the crowd.
	SOAK_FILES=$(abspath $(FILES)) $(SOAK) -timeout 60m

soak-short: test-deps ## The same with less load, and without the timed ratios.
	$(SOAK) -short -timeout 15m

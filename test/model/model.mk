.PHONY: test-model

test-model: test-deps ## Read, divide and extract with a real vision model behind llama.cpp (not part of CI)
	$(DEPS) model
	QUIRE_TEST_BINARY=$(CURDIR)/bin/quire go test -tags model -count=1 -v -timeout 60m ./test/model

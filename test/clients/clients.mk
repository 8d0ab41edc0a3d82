.PHONY: test-clients

test-clients: test-deps ## Run generated Python and TypeScript clients, and Schemathesis, against the server (not part of CI)
	$(DEPS) clients
	test/clients/run.sh

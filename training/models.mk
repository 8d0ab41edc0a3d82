.PHONY: models

CHECKPOINTS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/quire/checkpoints

# Freed tensors are kept for the next step, which saves a tenth of its time.
models: ## Train the built-in models. REAL=dir adds real lines, and ARGS=--help lists the rest.
	$(DEPS) training
	PYTHONPATH=training ORT_DISABLE_TELEMETRY=1 MALLOC_TRIM_THRESHOLD_=2000000000 MALLOC_MMAP_THRESHOLD_=2000000000 \
		nice .cache/training/bin/python -m recipe --fonts .cache/fonts --checkpoints $(CHECKPOINTS) \
		$(if $(REAL),--lines $(REAL)) $(ARGS)

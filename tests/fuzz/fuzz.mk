# make fuzz                 each target for a fixed number of runs, then the damaged scans
# make fuzz SECONDS=900     each target for that long, on a corpus that grows from run to run
# make fuzz SCANS=480       that many damaged files under Oclgrind
# TARGETS="image scans" runs only those. Each tests/fuzz/NAME_fuzz.c is a target. Its corpus, log
# and failing inputs are in build/fuzz/NAME; `build/fuzz/NAME_fuzz FILE` repeats a failure.

FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
TARGETS := $(FUZZ_NAMES) scans
C_FILES += $(wildcard tests/fuzz/*.c)

FUZZ_CHOSEN := $(addprefix fuzz-,$(filter-out scans,$(TARGETS)))
FUZZ_CFLAGS := -O2 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_RUNS := 10000
fuzz-image: FUZZ_RUNS := 50000

.PHONY: fuzz fuzz-scans $(FUZZ_NAMES:%=fuzz-%)

fuzz:
	@tools/install build opencl python test fuzz
	+@$(if $(FUZZ_CHOSEN),$(REMAKE) $(FUZZ_CHOSEN) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)')
	+@$(if $(filter scans,$(TARGETS)),$(REMAKE) fuzz-scans)

$(FUZZ_NAMES:%=$(BUILD)/%_fuzz): $(BUILD)/%: $(BUILD)/tests/fuzz/%.o $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBRARIES) -o $@

# libFuzzer adds what it finds to the first folder, so a short run always starts from the same files.
$(FUZZ_NAMES:%=fuzz-%): fuzz-%: $(BUILD)/%_fuzz
	@rm -rf $(BUILD)/$*/seeds && mkdir -p $(BUILD)/$*/corpus
	@PYTHONPATH=tests:python $(PYTHON) tests/fuzz/make_seeds.py $* $(BUILD)/$*
	@cd $(BUILD)/$* && UBSAN_OPTIONS=print_stacktrace=1 ../$*_fuzz -dict=words -timeout=60 \
	    $(if $(SECONDS),-max_total_time=$(SECONDS) corpus,-runs=$(FUZZ_RUNS) -seed=1 -reload=0) seeds \
	    >log 2>&1 || { grep -v '^#[0-9]' log; echo "The input is in $(BUILD)/$*"; exit 1; }
	@echo "$*: $$(grep -w DONE $(BUILD)/$*/log)"

$(BUILD)/run_kernels: $(BUILD)/tests/fuzz/run_kernels.o $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

fuzz-scans: $(BUILD)/gpuprep $(BUILD)/run_kernels
	GPUPREP_SCANS=$(SCANS) $(PYTEST) tests/fuzz $(PYTEST_FLAGS)

# make            builds build/gpuprep, and installs nothing
# make install    the program, its manual page and completion, under PREFIX; also make uninstall
# make demo       runs the main job on generated pictures
# make test       unit tests, and end-to-end tests with Pillow
# make test-all   those, and the tests that need PyTorch or a newer Pillow
# make lint, make sanitize, make fuzz, make dist, make bench PHOTOS=folder, make docs, make clean
# Those that run tests, demos or benchmarks first install what they lack, through tools/install.

BUILD ?= build
CFLAGS ?= -O3 -g
PREFIX ?= /usr/local
VENV := build/venv
PYTHON := $(VENV)/bin/python
PYTEST := GPUPREP=$(abspath $(BUILD)/gpuprep) $(PYTHON) -m pytest

# A fused multiply-add would change the last bit of a weight on some processors. Without
# traps, compilers may vectorise loops that choose between floats.
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -I. -pthread -ffp-contract=off -fno-trapping-math -Wall -Wextra
ARCHIVE := -larchive
LIBRARIES = -lcjson -ljpeg -lpng -lwebpdemux -lwebp $(ARCHIVE) -lz -ldeflate -lxxhash -lm -ldl -pthread
# These are not linked, since they would slow every start: see base/library.h.
ON_DEMAND := -ltiff -lzip

# HEIC and AVIF are read if libheif is there. HEIF=no leaves them out.
HEIF ?= $(shell $(CC) $(CPPFLAGS) -include libheif/heif.h -E -x c /dev/null >/dev/null 2>&1 && echo yes)
ifeq ($(HEIF),yes)
PROJECT_FLAGS += -DWITH_LIBHEIF
ON_DEMAND += -lheif
LIBRARIES += -Wl,--export-dynamic-symbol=dav1d_open,--export-dynamic-symbol=dav1d_send_data
endif

MODULES := base codecs ops ops/builtin fallback cl io pipeline importers
LIBRARY_SOURCES := $(wildcard $(MODULES:=/*.c))
PROGRAM_SOURCES := $(wildcard cli/*.c)
UNIT_SOURCES := $(wildcard tests/unit/*.c)
KERNEL_SOURCES := base/geometry.h base/tensor_type.h codecs/huffman.h \
    $(patsubst %,ops/arithmetic/%.h,numbers colour point neighbours store measure) cl/tasks.h \
    $(patsubst %,cl/kernels/%.cl,common huffman jpeg_index jpeg_blocks jpeg_colour steps measure store)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/kernels.o $(BUILD)/sonames.o

.PHONY: all install uninstall demo test test-all run-tests lint sanitize dist bench docs clean
.DELETE_ON_ERROR:

all: $(BUILD)/gpuprep $(BUILD)/gpuprep.1

$(BUILD)/gpuprep $(BUILD)/movable/gpuprep: $(call objects,$(PROGRAM_SOURCES)) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

# As a library, so that the unit tests carry only what they use.
$(BUILD)/libgpuprep.a: $(LIBRARY_OBJECTS)
	rm -f $@ && $(AR) rcsT $@ $^

$(BUILD)/unit-tests: $(call objects,$(UNIT_SOURCES)) $(BUILD)/libgpuprep.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,--as-needed -lcriterion $(LIBRARIES) -o $@

SHIMS := $(BUILD)/faulty/libOpenCL.so.1 $(BUILD)/faulty/faulty_files.so
$(BUILD)/faulty/libOpenCL.so.1: tests/faulty_opencl.c cl/api.h
$(BUILD)/faulty/faulty_files.so: tests/faulty_files.c
$(SHIMS):
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) -O1 -shared -fPIC $(filter %.c,$^) -ldl -o $@

$(BUILD)/%.o: %.c Makefile | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(INSTRUCTION_SET) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

ifneq ($(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),)
$(BUILD)/fallback/loops_avx2.o: INSTRUCTION_SET := -mavx2
endif

$(BUILD)/headers-found:
	@mkdir -p $(@D)
	@printf '#include <%s>\n' stdio.h cjson/cJSON.h jpeglib.h jpegint.h png.h zlib.h libdeflate.h xxhash.h \
	    webp/demux.h tiffio.h archive.h zip.h Random123/philox.h CL/cl_icd.h stb/stb_easy_font.h \
	    | $(CC) -DCL_TARGET_OPENCL_VERSION=120 $(CPPFLAGS) -E -x c - \
	    >/dev/null || { echo 'A library is missing. On Debian or Ubuntu: tools/install build'; exit 1; }
	@touch $@

$(BUILD)/kernels.cl: $(KERNEL_SOURCES) | $(BUILD)/headers-found
	for file in $^; do echo "#line 1 \"$$file\""; cat $$file; done > $@

$(BUILD)/kernels.o: $(BUILD)/kernels.cl
	{ echo 'const char KERNEL_SOURCE[] = {'; od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '0};'; } | $(CC) $(CFLAGS) -c -x c - -o $@

# An empty library that needs those opened on demand, so that the linker gives their file names.
$(BUILD)/on-demand.so: Makefile | $(BUILD)/headers-found
	$(CC) $(LDFLAGS) -shared -nostdlib -Wl,--no-as-needed $(ON_DEMAND) -o $@

$(BUILD)/sonames.o: $(BUILD)/on-demand.so
	objdump -p $< | sed -nE 's/ *NEEDED *((lib[a-z]+)[.].*)/const char \2_SONAME[] = "\1";/p' \
	    | $(CC) $(CFLAGS) -c -x c - -o $@

$(BUILD)/gpuprep.1: $(BUILD)/gpuprep
	$< --manual > $@

# Each is SOURCE:PLACE, below PREFIX.
INSTALLED := $(BUILD)/gpuprep:bin/gpuprep $(BUILD)/gpuprep.1:share/man/man1/gpuprep.1 \
    cli/shells/gpuprep.bash:share/bash-completion/completions/gpuprep \
    cli/shells/gpuprep.zsh:share/zsh/site-functions/_gpuprep \
    cli/shells/gpuprep.fish:share/fish/vendor_completions.d/gpuprep.fish

install: all
	@for file in $(INSTALLED); do \
	    install -vD -m 644 "$${file%:*}" "$(DESTDIR)$(PREFIX)/$${file#*:}" || exit; done
	@chmod 755 "$(DESTDIR)$(PREFIX)/bin/gpuprep"

uninstall:
	@for file in $(INSTALLED); do rm -vf "$(DESTDIR)$(PREFIX)/$${file#*:}" || exit; done

# Installing comes before building, so these call make again rather than list prerequisites.
REMAKE := $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

demo:
	@tools/install build opencl python
	+@$(REMAKE) all
	$(PYTHON) samples/make_images.py samples/images
	$(BUILD)/gpuprep devices
	$(BUILD)/gpuprep run samples/imagenet_eval.json samples/images -o $(BUILD)/demo --overwrite
	$(PYTHON) samples/show_output.py $(BUILD)/demo

test:
	@tools/install build opencl python test
	+@$(REMAKE) run-tests

run-tests: all $(BUILD)/unit-tests $(SHIMS)
	$(BUILD)/unit-tests
	$(PYTEST) tests/e2e tests/install $(PYTEST_FLAGS)

# One for each kind of pixels that a spec can name, beside the default.
NEWER_PILLOWS := $(patsubst %,build/pillow-%,13.0.0 13.1.0)
$(NEWER_PILLOWS): build/pillow-%:
	$(PYTHON) -m pip install --quiet --no-deps --target $@ pillow==$*

test-all: test
	+@$(REMAKE) $(NEWER_PILLOWS)
	for pillow in $(NEWER_PILLOWS); do PYTHONPATH=$$pillow \
	    $(PYTEST) tests/e2e/test_ops.py tests/e2e/test_pixels.py -k 'not opencl' || exit; done
	@tools/install torch
	$(PYTEST) tests/torch

# PoCL's LLVM replaces the signal stack, which AddressSanitizer would then fail to free.
sanitize: export ASAN_OPTIONS := use_sigaltstack=0
sanitize: export LSAN_OPTIONS := suppressions=$(abspath tests/leaks.supp):print_suppressions=0
sanitize:
	@tools/install build opencl python test
	+@$(REMAKE) run-tests \
	    BUILD=$(BUILD)/sanitize PYTEST_FLAGS='-m "not measures_memory"' \
	    CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

C_FILES := $(LIBRARY_SOURCES) $(PROGRAM_SOURCES) $(UNIT_SOURCES) $(wildcard tests/*.c)
lint:
	@tools/install build python test lint
	+@$(REMAKE) $(BUILD)/kernels.cl
	tools/check-includes
	$(VENV)/bin/clang-format --dry-run --Werror $(C_FILES) $(wildcard */*.h ops/*/*.h tests/*/*.h bench/*.c cl/kernels/*)
	printf '%s\n' $(C_FILES) | xargs -P $$(nproc) -I{} clang-tidy --quiet {} -- $(PROJECT_FLAGS) -mavx2
	clang-tidy --quiet --config-file=cl/.clang-tidy-kernels $(BUILD)/kernels.cl -- -cl-std=CL1.2 -D__OPENCL_VERSION__=120 -pedantic-errors
	clang-tidy --quiet bench/*.c -- -Wall -Wextra -isystem $(VENV)/lib/python*/site-packages/nvidia/cu[0-9]*/include
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy python tools bench samples

# The shared libarchive would bring 35 MB of XML and Unicode libraries that tar does not need.
$(BUILD)/movable/gpuprep: ARCHIVE := -Wl,--gc-sections -l:libarchive.a -lbz2 -llzma -lzstd -lacl

dist:
	@tools/install build python test dist
	+@$(REMAKE) $(BUILD)/movable/gpuprep $(BUILD)/unit-tests $(SHIMS)
	tools/make-dist $(BUILD) dist

bench:
	@tools/install build python torch bench
	+@$(REMAKE) all $(lastword $(NEWER_PILLOWS))
	for name in compare ops inputs outputs job_sizes memory; do PYTHONPATH=$(lastword $(NEWER_PILLOWS)) \
	    $(PYTHON) bench/$$name.py "$(or $(PHOTOS),$(error usage: make bench PHOTOS=folder))" || exit; done

docs: $(BUILD)/gpuprep
	$< ops --markdown > docs/ops.md

clean:
	rm -rf $(BUILD) dist samples/images

-include tests/fuzz/fuzz.mk $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)

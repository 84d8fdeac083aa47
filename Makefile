# A thin front for Meson. A plain make, check and install never install a package.
BUILD ?= build
MESON_OPTIONS ?=
# Debian's pytest belongs to the system's Python, whatever comes first on PATH.
PYTHON ?= /usr/bin/python3
PYTEST_OPTIONS ?=
PYTEST = PERCH=$(BUILD)/perch $(PYTHON) -m pytest -o cache_dir=$(BUILD)/pytest-cache $(PYTEST_OPTIONS)
KERNELS ?= 5.10 6.1 6.12 newest
GUEST_TESTS ?= guest
PREFIX ?= /usr/local
VERSION := $(shell awk -F "'" '/^project/ { print $$6 }' meson.build)

.PHONY: all demo test check kernels portable coverage fuzz bench cores scale live install static deb dist clean

all: $(BUILD)/build.ninja
	@ninja -C $(BUILD) perch

$(BUILD)/build.ninja:
	@command -v meson >/dev/null || { scripts/packages --list build; exit 1; }
	meson setup $(MESON_OPTIONS) $(BUILD) || { scripts/packages --list build; exit 1; }

demo:
	@scripts/packages build
	@$(MAKE) --no-print-directory all
	$(CC) -O1 -g examples/primes.c -o $(BUILD)/primes
	$(BUILD)/perch record --call-graph dwarf -o $(BUILD)/demo.data $(BUILD)/primes
	$(BUILD)/perch report --stdio --no-children --percent-limit 1 -i $(BUILD)/demo.data

test:
	@scripts/packages build test
	@$(MAKE) --no-print-directory check

# The tests, with whatever is installed. cmocka may have come since the last set-up.
check: all
	@meson test -C $(BUILD) --list 2>/dev/null | grep -q . || meson setup --reconfigure $(BUILD)
	meson test -C $(BUILD) --print-errorlogs
	$(PYTEST) -n auto

# The tests that boot the emulated arm64 machine, on each of its kernels.
kernels: all
	GUEST_KERNEL='$(KERNELS)' $(PYTEST) -n auto -m '$(GUEST_TESTS)'

# Builds against musl and an older glibc, and tries each.
portable:
	@scripts/packages build test portable
	scripts/portable $(BUILD)-portable $(SYSTEMS)

# The counters are globals, allocate and write files, so tests that watch those fail here.
coverage:
	@scripts/packages build test coverage
	-@PERCH_TEST_GUEST=0 $(MAKE) --no-print-directory check BUILD=$(BUILD)-coverage \
		MESON_OPTIONS='-Db_coverage=true -Db_lto=false -Doptimization=0'
	scripts/coverage $(BUILD)-coverage

fuzz:
	@scripts/packages build test fuzz
	@$(MAKE) --no-print-directory all
	DURATION=$(DURATION) scripts/fuzz $(BUILD) $(TARGETS)

bench:
	@scripts/packages build bench
	@$(MAKE) --no-print-directory all
	$(PYTHON) bench/compare.py $(BUILD)/perch $(BUILD)/bench $(ROWS)

cores: all
	$(PYTHON) bench/cores.py $(BUILD)/perch $(BUILD)/bench $(ROWS)

scale: all
	$(PYTHON) bench/scale.py $(BUILD)/perch $(BUILD)/bench $(ROWS)

live: all
	$(PYTHON) bench/live.py $(BUILD)/perch $(BUILD)/bench $(ROWS)

install: all
	meson configure $(BUILD) --prefix='$(PREFIX)'
	ninja -C $(BUILD) perch libraries
	DESTDIR='$(DESTDIR)' meson install -C $(BUILD) --no-rebuild --quiet

static:
	@$(MAKE) --no-print-directory all BUILD=$(BUILD)-static MESON_OPTIONS='-Dstatic=true -Ddebug=false $(MESON_OPTIONS)'
	$(BUILD)-static/perch version --build-options

deb: all
	scripts/make-deb $(BUILD) $(VERSION)

dist:
	mkdir -p $(BUILD)
	git archive --prefix=perch-$(VERSION)/ -o $(BUILD)/perch-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(BUILD) $(BUILD)-static $(BUILD)-fuzz $(BUILD)-coverage $(BUILD)-portable

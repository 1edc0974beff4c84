# Builds, tests and installs libpatterns, with GNU make. `make help` lists the goals.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
INSTALL ?= install
CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
PKGCONFIGDIR ?= $(LIBDIR)/pkgconfig
CMAKEDIR ?= $(PREFIX)/share/cmake/patterns

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

ifneq ($(and $(filter deps clean,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
# deps and clean change what the other goals would find, so each goal gets a make of its own.
.PHONY: $(MAKECMDGOALS) in-turn
$(sort $(MAKECMDGOALS)): in-turn
	@:
in-turn:
	@for goal in $(MAKECMDGOALS); do $(MAKE) $$goal || exit; done
else

VERSION := $(shell sed -n 's/^.define PAT_VERSION "\(.*\)"/\1/p' include/patterns/core.h)
SONAME := libpatterns.so.$(firstword $(subst ., ,$(VERSION)))
SHARED := libpatterns.so.$(VERSION)

# Flags. pkg-config is asked only when a recipe needs it, so a goal needs only what it uses.

pkg = $(shell $(PKG_CONFIG) $1 $2)$(if $(filter-out 0,$(.SHELLSTATUS)), \
	$(error $(PKG_CONFIG) cannot find all of: $2. Run `make deps`))
pkg_cflags = $(patsubst -I%,-isystem %,$(call pkg,--cflags,$1))
pkg_libs = $(call pkg,--libs,$1)

DEPS := hiredis libuv libssl libcrypto
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wformat=2 -Wvla -Wundef
BASE_CFLAGS := -std=c11 -D_GNU_SOURCE -pthread $(WARNINGS)
DEP_LIBS = $(call pkg_libs,$(DEPS)) -lm -pthread
PROGRAM_CFLAGS = $(BASE_CFLAGS) -Iinclude $(call pkg_cflags,$(DEPS)) $(CPPFLAGS) $(CFLAGS)
PROGRAM_LIBS = $(BUILD)/libpatterns.a $(LDFLAGS) $(DEP_LIBS) $(LDLIBS)
LIB_CFLAGS = -fPIC -fno-semantic-interposition -Ilib -I$(BUILD)/lib $(PROGRAM_CFLAGS)

# The library

HEADERS := $(sort $(wildcard include/patterns/*.h))
SOURCES := $(sort $(shell find lib -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LUA := $(sort $(shell find lib -name '*.lua'))
SCRIPTS := $(shell grep -l '^.!lua' $(LUA) /dev/null)
SCRIPT_HEADERS := $(SCRIPTS:%=$(BUILD)/%.h)
LIBRARIES := $(BUILD)/libpatterns.a $(BUILD)/$(SHARED)

CLI := $(BUILD)/examples/patterns-cli/patterns-cli

.PHONY: all
all: $(LIBRARIES) $(CLI) ## Build the shared library, the static archive and patterns-cli

$(BUILD)/libpatterns.a: $(OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/$(SHARED): $(OBJECTS) lib/exports.map
	$(CC) $(CFLAGS) -shared -Wl,-soname,$(SONAME) -Wl,--version-script=lib/exports.map \
		$(LDFLAGS) -o $@ $(OBJECTS) $(DEP_LIBS) $(LDLIBS)

$(BUILD)/lib/%.o: lib/%.c | $(SCRIPT_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(LIB_CFLAGS) -MMD -MP -c $< -o $@

$(SCRIPT_HEADERS): $(BUILD)/%.h: % $(wildcard lib/embed/*) $(filter-out $(SCRIPTS),$(LUA))
	@mkdir -p $(@D)
	sh lib/embed/embed.sh header $< > $@

.PHONY: expand-lua
expand-lua: ## Write every variant of every script to build/lua, as the server gets it
	@rm -rf $(BUILD)/lua && mkdir -p $(BUILD)/lua
	@for script in $(SCRIPTS); do sh lib/embed/embed.sh expand $$script $(BUILD)/lua || exit; done

-include $(OBJECTS:.o=.d)

# The tool links the archive, so that it runs from any prefix without the loader's help.

CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard examples/patterns-cli/*.c)))

$(CLI): $(CLI_OBJECTS) $(BUILD)/libpatterns.a
	$(CC) $(CFLAGS) -o $@ $(CLI_OBJECTS) $(PROGRAM_LIBS)

$(CLI_OBJECTS): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -MMD -MP -c $< -o $@

-include $(CLI_OBJECTS:.o=.d)

# Installing

DEST_BIN = $(DESTDIR)$(BINDIR)
DEST_LIB = $(DESTDIR)$(LIBDIR)
DEST_INCLUDE = $(DESTDIR)$(INCLUDEDIR)
DEST_PC = $(DESTDIR)$(PKGCONFIGDIR)
DEST_CMAKE = $(DESTDIR)$(CMAKEDIR)
PC_FILES := patterns.pc patterns-static.pc
CMAKE_FILES := patterns-config.cmake patterns-config-version.cmake

# $(call install_filled,FILES,DIRECTORY) makes each file from its template in pkgconfig/.
install_filled = umask 022 && mkdir -p "$2" && for file in $1; do \
	PKG_CONFIG="$(PKG_CONFIG)" sh pkgconfig/fill.sh pkgconfig/$$file.in $(VERSION) \
		"$(PREFIX)" "$(LIBDIR)" "$(INCLUDEDIR)" "$(CMAKEDIR)" > "$2/$$file" && \
	chmod 644 "$2/$$file" || exit; \
	done

# Only an installation into the running system concerns the loader's cache.
LDCONFIG ?= if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then PATH=$$PATH:/sbin ldconfig || :; fi

.PHONY: install uninstall
install: $(LIBRARIES) $(CLI) ## Install them; honours PREFIX, DESTDIR, BINDIR, LIBDIR, INCLUDEDIR, PKGCONFIGDIR and CMAKEDIR
	umask 022 && mkdir -p "$(DEST_BIN)" "$(DEST_LIB)" "$(DEST_INCLUDE)/patterns"
	$(INSTALL) -m 644 include/patterns.h "$(DEST_INCLUDE)"
	$(INSTALL) -m 644 $(HEADERS) "$(DEST_INCLUDE)/patterns"
	$(INSTALL) -m 644 $(BUILD)/libpatterns.a "$(DEST_LIB)"
	$(INSTALL) -m 755 $(BUILD)/$(SHARED) "$(DEST_LIB)"
	$(INSTALL) -m 755 $(CLI) "$(DEST_BIN)"
	ln -sf $(SHARED) "$(DEST_LIB)/$(SONAME)"
	ln -sf $(SONAME) "$(DEST_LIB)/libpatterns.so"
	$(call install_filled,$(PC_FILES),$(DEST_PC))
	$(call install_filled,$(CMAKE_FILES),$(DEST_CMAKE))
	@$(LDCONFIG)

uninstall: ## Remove what install put there
	rm -f "$(DEST_BIN)/patterns-cli"
	rm -f $(foreach file,$(SHARED) $(SONAME) libpatterns.so libpatterns.a,"$(DEST_LIB)/$(file)")
	rm -f $(foreach file,patterns.h $(HEADERS:include/%=%),"$(DEST_INCLUDE)/$(file)")
	rm -f $(foreach file,$(PC_FILES),"$(DEST_PC)/$(file)")
	rm -f $(foreach file,$(CMAKE_FILES),"$(DEST_CMAKE)/$(file)")
	rmdir "$(DEST_INCLUDE)/patterns" "$(DEST_CMAKE)" 2>/dev/null || :
	@$(LDCONFIG)

# Tests and examples

.PHONY: deps check check-install check-layers server
deps: ## Install the missing packages on Debian or Ubuntu; list them elsewhere
	@sh .ci/deps.sh

# Debian's redis-server package starts a system service, so `make deps` installs redis-tools alone.
# Its redis-check-rdb is the same program, and is a server when called by that name.
SERVER_LINK := $(abspath $(BUILD))/bin/redis-server
ifndef REDIS_SERVER
REDIS_SERVER := $(shell command -v redis-server || command -v valkey-server || echo "$(SERVER_LINK)")
endif
export REDIS_SERVER

server:
ifeq ($(REDIS_SERVER),$(SERVER_LINK))
	@program=$$(command -v redis-check-rdb) || \
		{ echo 'No Redis server found. Run `make deps`, or set REDIS_SERVER.' >&2; exit 1; }; \
	mkdir -p $(BUILD)/bin && ln -sf "$$program" "$(SERVER_LINK)"
endif

-include docs/man/man.mk test/compat/compat.mk
-include test/test.mk test/bench/bench.mk test/fuzz/fuzz.mk examples/examples.mk

check-suites check-threads bench: | server

check: check-layers check-suites check-install check-examples ## Run all tests

check-layers: $(OBJECTS) ## Check that calls and includes go only down the layers
	@sh test/layers.sh $(BUILD) $(OBJECTS)

check-install: $(LIBRARIES) $(CLI) $(MAN_STAMP) | server
	@export BUILD="$(BUILD)" CC="$(CC)" CXX="$(CXX)" CFLAGS="$(CFLAGS)" LDFLAGS="$(LDFLAGS)" \
		PKG_CONFIG="$(PKG_CONFIG)" && sh test/install/run.sh && sh test/install/cmake.sh
	@sh test/install/deps.sh
	@sh test/install/manual.sh $(BUILD)/$(SHARED) $(BUILD)/man

# Upkeep

sources_named = $(sort $(shell find $(wildcard include lib examples test pkgconfig docs .ci) -name '$1'))
C_FILES = $(call sources_named,*.[ch])
LINTED_C_FILES = $(filter-out $(NGINX_C_FILES),$(call sources_named,*.c))
LINT_CFLAGS = $(LIB_CFLAGS) -Itest -I$(BUILD)/test $(call pkg_cflags,check libmicrohttpd sqlite3 $(LOOP_PACKAGES)) -I$(BUILD)/examples/webapp

.PHONY: format lint lint-format lint-tidy lint-lua lint-shell lint-warnings clean help
format: ## Format the C sources
	$(CLANG_FORMAT) -i $(C_FILES)

lint: lint-format lint-lua lint-shell lint-tidy ## Run clang-format, luacheck, shellcheck and clang-tidy

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

# One goal a file, so that -j applies; `make tidy/lib/core/op.c` checks that file alone.
lint-tidy: $(addprefix tidy/,$(LINTED_C_FILES))
tidy/%: % $(SCRIPT_HEADERS) $(GENERATED_HEADERS)
	@$(CLANG_TIDY) --quiet $< -- $(LINT_CFLAGS) -fno-caret-diagnostics

lint-warnings: $(addprefix warnings/,$(LINTED_C_FILES))
warnings/%: % $(SCRIPT_HEADERS) $(GENERATED_HEADERS)
	@$(CC) $(LINT_CFLAGS) -Werror -fsyntax-only $<

lint-lua: expand-lua
	@luacheck --formatter plain --codes --no-max-line-length $(BUILD)/lua
	@! grep -n '.\{121\}' $(LUA) || { echo 'These lines are longer than 120 columns.'; exit 1; }

lint-shell:
	@shellcheck --external-sources $(wildcard .ci/run) $(call sources_named,*.sh)

clean: ## Remove all that was built
	rm -rf "$(BUILD)"

help: ## List the goals
	@sed -n 's/^\([a-z-]*\):.* ## /\1:/p' $(filter Makefile %.mk,$(MAKEFILE_LIST)) | \
		awk -F: '{ printf "  %-16s%s\n", $$1, substr($$0, length($$1) + 2) }'

endif

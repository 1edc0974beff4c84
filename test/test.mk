# The Check suites. The C files of each test/<topic>/ form one program; test/support/test.h says how
# to write one. These variables narrow or vary a run:
#
#   SUITE="engine session"   only these topics
#   TOPOLOGY=cluster         only the tests that run on any deployment, on this one: also sentinel,
#                            tls, managed or managed_last_brace
#   REDIS_SERVER=path        the server program
#   SEED=n                   other random numbers

NOT_SUITES := support embed bench fuzz install examples
SUITES := $(filter-out $(NOT_SUITES),$(sort $(patsubst test/%/,%,$(dir $(wildcard test/*/*.c)))))
# These start first, so that with -j none of them is left to run alone at the end.
SLOW_SUITES := robustness outages lock embedded ratelimit merging queue pubsub campaign
CHOSEN_SUITES := $(or $(SUITE),$(SLOW_SUITES) $(filter-out $(SLOW_SUITES),$(SUITES)))
THREADED_SUITES := $(filter \
	$(patsubst test/%/,%,$(dir $(shell grep -l '\.threaded = true' test/*/*.c))),$(CHOSEN_SUITES))

topic_objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard test/$1/*.c)))
TEST_OBJECTS := $(foreach topic,support $(SUITES),$(call topic_objects,$(topic)))

$(TEST_OBJECTS): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -Itest -I$(BUILD)/test -Ilib $(call pkg_cflags,check) $(PROGRAM_CFLAGS) -MMD -MP -c $< -o $@

$(foreach topic,$(SUITES),$(eval $(BUILD)/test/$(topic)/suite: $(call topic_objects,$(topic))))

# The suites link an archive with assertions. Only the files that have some are compiled again.
ASSERTING_SOURCES := $(shell grep -l pat__command_move $(SOURCES))
ASSERTING_OBJECTS := $(ASSERTING_SOURCES:%.c=$(BUILD)/test/%.o)
TEST_ARCHIVE := $(BUILD)/test/libpatterns.a
SUITE_ARCHIVE = $(TEST_ARCHIVE)

$(TEST_ARCHIVE): $(ASSERTING_OBJECTS) $(filter-out $(ASSERTING_SOURCES:%.c=$(BUILD)/%.o),$(OBJECTS))
	rm -f $@ && $(AR) qcs $@ $^

$(ASSERTING_OBJECTS): $(BUILD)/test/%.o: %.c | $(SCRIPT_HEADERS)
	@mkdir -p $(@D)
	$(CC) -DPAT_ASSERTIONS $(LIB_CFLAGS) -MMD -MP -c $< -o $@

# The directory is a prerequisite so that removing a file removes its tests.
$(SUITES:%=$(BUILD)/test/%/suite): $(BUILD)/test/%/suite: test/% $(call topic_objects,support) \
		$(TEST_ARCHIVE)
	$(CC) $(CFLAGS) -o $@ $(filter %.o,$^) $(SUITE_ARCHIVE) $(LDFLAGS) $(DEP_LIBS) $(LDLIBS) \
		$(call pkg_libs,check)

include test/embedded/embedded.mk test/robustness/robustness.mk

# It is loaded into servers, so it is built without CFLAGS, which may name a sanitizer.
export STEPPED_CLOCK_LIBRARY := $(abspath $(BUILD))/test/support/stepped_clock.so

$(BUILD)/test/support/stepped_server.o: | $(STEPPED_CLOCK_LIBRARY)
$(STEPPED_CLOCK_LIBRARY): test/support/preload/stepped_clock.c
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -O2 -shared -fPIC -o $@ $<

FAULTY_SCRIPT := $(BUILD)/test/engine/scripts/faulty.lua.h
GENERATED_HEADERS += $(FAULTY_SCRIPT)

$(BUILD)/test/engine/script_errors.o: $(FAULTY_SCRIPT)
$(FAULTY_SCRIPT): $(BUILD)/%.h: % $(wildcard lib/embed/* test/engine/scripts/includes/*)
	@mkdir -p $(@D)
	LUA_ROOT=test/engine sh lib/embed/embed.sh header $< > $@

# A suite's output is printed in one piece, so that suites may run side by side.
run_suite = output=$$($1 $< 2>&1); status=$$?; printf '%s\n' "== $*$${output:+: }$$output"; exit $$status

programs_of = $(patsubst %,$(BUILD)/test/%/suite,$(filter $(SUITES),$1))

# The suites keep their order only if all are built before the first starts, hence the second make.
.PHONY: check-suites check-threads $(SUITES:%=suite/%) $(SUITES:%=threads/%)
check-suites: $(call programs_of,$(CHOSEN_SUITES)) ## Run the Check suites; honours SUITE, TOPOLOGY and REDIS_SERVER
	@$(MAKE) $(CHOSEN_SUITES:%=suite/%)

check-threads: $(THREADED_SUITES:%=threads/%) ## Run only their threaded tests, as for TSan

$(SUITES:%=suite/%): suite/%: $(BUILD)/test/%/suite | server
	@$(call run_suite,)

$(SUITES:%=threads/%): threads/%: $(BUILD)/test/%/suite | server
	@$(call run_suite,CK_INCLUDE_TAGS=threaded)

check: check-embed
.PHONY: check-embed
check-embed: | server
	@CC="$(CC)" sh test/embed/run.sh

# Check's time limit, a minute a test, grows with the campaign.
.PHONY: campaign
campaign: $(BUILD)/test/campaign/suite | server ## Run the fault campaign for SECONDS (60) a scenario; takes SEED
	@seed=$(or $(SEED),$$(date +%s)); seconds=$(or $(SECONDS),60); echo "SEED=$$seed"; \
		SEED=$$seed CAMPAIGN_SECONDS=$$seconds CK_TIMEOUT_MULTIPLIER=$$((seconds / 60 + 2)) $<

suite/%:
	@echo 'There is no suite "$*". Choose from: $(SUITES)' >&2; exit 1

-include $(TEST_OBJECTS:.o=.d) $(ASSERTING_OBJECTS:.o=.d)

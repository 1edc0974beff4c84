# The fuzzers. Each test/fuzz/NAME.c is a libFuzzer target, with words to try in NAME.dict if that
# exists. FUZZ names the targets to run (all by default). Inputs that reach new code are kept for the
# next run, and one that fails is saved beside the target's program, which replays it.

FUZZ_CC ?= clang
FUZZ_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=fuzzer-no-link,address,undefined \
	-fno-sanitize-recover=all
FUZZ_TARGETS := $(sort $(patsubst test/fuzz/%.c,%,$(wildcard test/fuzz/*.c)))
FUZZ_PROGRAMS := $(FUZZ_TARGETS:%=$(BUILD)/fuzzers/%)

# The library is built again, instrumented, in a directory of its own.
.PHONY: fuzz $(FUZZ_TARGETS:%=fuzzer/%)
fuzz: | server ## Fuzz the parsers with libFuzzer, for SECONDS (30) each; takes FUZZ=target
	@$(MAKE) BUILD="$(BUILD)/fuzz" CC="$(FUZZ_CC)" CFLAGS="$(FUZZ_CFLAGS)" \
		$(addprefix fuzzer/,$(or $(FUZZ),$(FUZZ_TARGETS)))

$(FUZZ_PROGRAMS): $(BUILD)/fuzzers/%: test/fuzz/%.c $(wildcard test/fuzz/*.h) $(BUILD)/libpatterns.a
	@mkdir -p $@.corpus
	$(CC) -Itest -Ilib $(PROGRAM_CFLAGS) -fsanitize=fuzzer -o $@ $(filter %.c %.o,$^) $(PROGRAM_LIBS)

$(BUILD)/fuzzers/replies: $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/robustness/ops_*.c) \
	$(patsubst %,test/robustness/%.c,catalogue mutate results tape) \
	$(patsubst %,test/support/%.c,base cluster rng server topology topology_cluster topology_single))

$(FUZZ_TARGETS:%=fuzzer/%): fuzzer/%: $(BUILD)/fuzzers/%
	@$< -max_total_time=$(or $(SECONDS),30) -timeout=20 -artifact_prefix=$<. \
		$(addprefix -dict=,$(wildcard test/fuzz/$*.dict)) $<.corpus >$<.log 2>&1 || \
		{ tail -n 80 $<.log; exit 1; }
	@echo "== fuzz $*: $$(tail -n 1 $<.log)"

fuzzer/%:
	@echo 'There is no fuzz target "$*". Choose from: $(FUZZ_TARGETS)' >&2; exit 1

# The benchmarks. BENCH names the groups to run (all by default); QUICK=1 only shows that they work.
# For bench-cost, a word of BENCH may also name a row and a depth: ratelimits/bucket@256, or @1.

bench_objects = $(patsubst test/%.c,$(BUILD)/bench/objects/%.o,$(sort $(wildcard $1)))
BENCH_COST_SOURCES := test/bench/cost.c test/bench/callgrind.c
BENCH_SHARED_OBJECTS := $(call bench_objects,test/bench/cases/*.c \
	$(filter-out test/bench/main.c $(BENCH_COST_SOURCES),$(wildcard test/bench/*.c)) \
	$(addprefix test/support/,base.c certificate.c cluster.c server.c thread_group.c))
BENCH_OBJECTS := $(call bench_objects,test/bench/main.c test/bench/groups/*.c)
BENCH_COST_OBJECTS := $(call bench_objects,$(BENCH_COST_SOURCES) test/bench/costs/*.c)
BENCH_QUICK := $(filter-out 0,$(QUICK))

# Only a full run writes the files that bench-page reads.
BENCH_RESULTS := $(BUILD)/bench/$(if $(BENCH_QUICK),quick,$(if $(BENCH),some-results,results)).tsv
BENCH_COSTS := $(BUILD)/bench/$(if $(BENCH),some-costs,costs).tsv
BENCH_FULL_RUNS := $(BUILD)/bench/results.tsv $(BUILD)/bench/costs.tsv

.PHONY: bench bench-cost bench-peers bench-page
bench: $(BUILD)/bench/bench ## Compare speed with hand-written hiredis; takes BENCH=group and QUICK=1
	@BENCH_PEER=$(BUILD)/bench/peers/peer.js $< $(if $(BENCH_QUICK),--quick) $(BENCH_RESULTS) $(BENCH)
	@echo "The same as tab-separated values: $(BENCH_RESULTS)"

bench-cost: $(BUILD)/bench/cost | server ## Count the server's instructions for each operation; takes BENCH=group/row@depth
	@command -v valgrind >/dev/null || { echo 'bench-cost needs valgrind. Please install it.' >&2; exit 1; }
	@rm -rf $(BUILD)/bench/profiles && mkdir -p $(BUILD)/bench/profiles
	@$< $(BENCH_COSTS) $(abspath $(BUILD))/bench/profiles $(BENCH)
	@echo "The same as tab-separated values: $(BENCH_COSTS)"
	@echo "Profiles for callgrind_annotate: $(BUILD)/bench/profiles"

bench-page: ## Put the latest full runs of bench and bench-cost into docs/performance.md and its chart
	awk -f test/bench/chart.awk $(BENCH_FULL_RUNS) > $(BUILD)/bench/chart
	awk -f test/bench/tables.awk $(BENCH_FULL_RUNS) docs/performance.md > $(BUILD)/bench/page
	cp $(BUILD)/bench/chart docs/performance.svg
	cp $(BUILD)/bench/page docs/performance.md

bench-peers: ## Install the Node.js libraries that the benchmarks also compare with
	mkdir -p $(BUILD)/bench/peers && cp test/bench/peers/package.json $(BUILD)/bench/peers
	cd $(BUILD)/bench/peers && npm install --ignore-scripts
	cp test/bench/peers/peer.js $(BUILD)/bench/peers

$(BUILD)/bench/bench: $(BENCH_OBJECTS)
$(BUILD)/bench/cost: $(BENCH_COST_OBJECTS)
$(BUILD)/bench/bench $(BUILD)/bench/cost: $(BENCH_SHARED_OBJECTS) $(BUILD)/libpatterns.a
	$(CC) $(CFLAGS) -o $@ $(filter %.o,$^) $(PROGRAM_LIBS)

$(BUILD)/bench/objects/%.o: test/%.c
	@mkdir -p $(@D)
	$(CC) -Itest $(PROGRAM_CFLAGS) -MMD -MP -c $< -o $@

-include $(patsubst %.o,%.d,$(BENCH_SHARED_OBJECTS) $(BENCH_OBJECTS) $(BENCH_COST_OBJECTS))

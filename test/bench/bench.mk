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
BENCH_RESULTS := $(BUILD)/bench/$(if $(BENCH_QUICK),quick,results).tsv

.PHONY: bench bench-cost bench-peers bench-page
bench: $(BUILD)/bench/bench ## Compare speed with hand-written hiredis; takes BENCH=group and QUICK=1
	@BENCH_PEER=$(BUILD)/bench/peers/peer.js $< $(if $(BENCH_QUICK),--quick) $(BENCH_RESULTS) $(BENCH)
	@echo "The same as tab-separated values: $(BENCH_RESULTS)"

bench-cost: $(BUILD)/bench/cost | server ## Count the server's instructions for each operation; takes BENCH=group/row@depth
	@command -v valgrind >/dev/null || { echo 'bench-cost needs valgrind. Please install it.' >&2; exit 1; }
	@rm -rf $(BUILD)/bench/profiles && mkdir -p $(BUILD)/bench/profiles
	@$< $(BUILD)/bench/cost.tsv $(abspath $(BUILD))/bench/profiles $(BENCH)
	@echo "The same as tab-separated values: $(BUILD)/bench/cost.tsv"
	@echo "Profiles for callgrind_annotate: $(BUILD)/bench/profiles"

bench-page: ## Put the latest full run into docs/performance.md and its chart
	awk -f test/bench/chart.awk $(BUILD)/bench/results.tsv > docs/performance.svg
	awk -f test/bench/tables.awk $(BUILD)/bench/results.tsv docs/performance.md > $(BUILD)/bench/page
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

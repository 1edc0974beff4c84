# The benchmarks. BENCH names the groups to run (all by default); QUICK=1 only shows that they work.

BENCH_SOURCES := $(sort $(wildcard test/bench/*.c test/bench/groups/*.c)) \
	$(addprefix test/support/,base.c certificate.c cluster.c server.c thread_group.c)
BENCH_OBJECTS := $(BENCH_SOURCES:test/%.c=$(BUILD)/bench/objects/%.o)
BENCH_QUICK := $(filter-out 0,$(QUICK))
BENCH_RESULTS := $(BUILD)/bench/$(if $(BENCH_QUICK),quick,results).tsv

.PHONY: bench bench-peers bench-page
bench: $(BUILD)/bench/bench ## Compare speed with hand-written hiredis; takes BENCH=group and QUICK=1
	@BENCH_PEER=$(BUILD)/bench/peers/peer.js $< $(if $(BENCH_QUICK),--quick) $(BENCH_RESULTS) $(BENCH)
	@echo "The same as tab-separated values: $(BENCH_RESULTS)"

bench-page: ## Put the latest full run into docs/performance.md and its chart
	awk -f test/bench/chart.awk $(BUILD)/bench/results.tsv > docs/performance.svg
	awk -f test/bench/tables.awk $(BUILD)/bench/results.tsv docs/performance.md > $(BUILD)/bench/page
	cp $(BUILD)/bench/page docs/performance.md

bench-peers: ## Install the Node.js libraries that the benchmarks also compare with
	mkdir -p $(BUILD)/bench/peers && cp test/bench/peers/package.json $(BUILD)/bench/peers
	cd $(BUILD)/bench/peers && npm install --ignore-scripts
	cp test/bench/peers/peer.js $(BUILD)/bench/peers

$(BUILD)/bench/bench: $(BENCH_OBJECTS) $(BUILD)/libpatterns.a
	$(CC) $(CFLAGS) -o $@ $(BENCH_OBJECTS) $(PROGRAM_LIBS)

$(BUILD)/bench/objects/%.o: test/%.c
	@mkdir -p $(@D)
	$(CC) -Itest $(PROGRAM_CFLAGS) -MMD -MP -c $< -o $@

-include $(BENCH_OBJECTS:.o=.d)

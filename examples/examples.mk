# The examples, included by the Makefile.

# They use the full names, so that they can be copied into any program.
$(BUILD)/examples/%: private BASE_CFLAGS += -DPAT_NO_SHORT_NAMES

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard examples/*.c)))
CLI_SEED := $(BUILD)/test/examples/cli_seed

$(EXAMPLES) $(CLI_SEED): $(BUILD)/%: %.c $(BUILD)/libpatterns.a
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -o $@ $< $(PROGRAM_LIBS)

WITH_CLUSTER := $(BUILD)/test/examples/with_cluster

$(WITH_CLUSTER): test/examples/with_cluster.c $(addprefix test/support/,base.c cluster.c server.c)
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -Itest -o $@ $^ $(LDFLAGS) $(DEP_LIBS) $(LDLIBS)

LIBEVENT_SERVER := $(BUILD)/examples/libevent/server

$(LIBEVENT_SERVER): examples/libevent/server.c $(BUILD)/libpatterns.a
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) $(call pkg_cflags,libevent) -o $@ $< $(PROGRAM_LIBS) $(call pkg_libs,libevent)

LESSONS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard examples/lessons/[0-9]*.c)))

$(BUILD)/examples/lessons/4-ranks: private LESSON_FLAGS = $(call pkg_cflags,sqlite3) $(call pkg_libs,sqlite3)

$(LESSONS): $(BUILD)/%: %.c $(wildcard examples/lessons/lesson.[ch]) $(BUILD)/libpatterns.a
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -o $@ $(filter %.c,$^) $(PROGRAM_LIBS) $(LESSON_FLAGS)

# The backend is built as an application would be: against an installed library, by pkg-config.

STAGE := $(abspath $(BUILD))/stage
STAGED_PC := $(BUILD)/stage/lib/pkgconfig/patterns.pc
WEBAPP := $(BUILD)/examples/webapp/webapp
WEBAPP_PAGE := $(BUILD)/examples/webapp/page.html.h
GENERATED_HEADERS += $(WEBAPP_PAGE)

$(STAGED_PC): $(LIBRARIES) $(CLI) $(HEADERS) include/patterns.h $(wildcard pkgconfig/*)
	@echo "installing into $(STAGE)"
	@$(MAKE) -s install DESTDIR= LDCONFIG=: PREFIX="$(STAGE)" LIBDIR="$(STAGE)/lib" \
		BINDIR="$(STAGE)/bin" INCLUDEDIR="$(STAGE)/include" PKGCONFIGDIR="$(STAGE)/lib/pkgconfig" \
		CMAKEDIR="$(STAGE)/share/cmake/patterns" MANDIR="$(STAGE)/share/man"

$(WEBAPP_PAGE): examples/webapp/page.html
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

staged = $(shell PKG_CONFIG_PATH="$(STAGE)/lib/pkgconfig:$(PKG_CONFIG_PATH)" $(PKG_CONFIG) $1 patterns)

$(WEBAPP): $(wildcard examples/webapp/*.[ch]) $(WEBAPP_PAGE) $(STAGED_PC)
	$(CC) $(BASE_CFLAGS) -I$(@D) $(call staged,--cflags) $(call pkg_cflags,libmicrohttpd) \
		$(CPPFLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) -Wl,-rpath,"$(STAGE)/lib" \
		$(call staged,--libs) $(LDFLAGS) $(call pkg_libs,libmicrohttpd) $(LDLIBS)

PORT ?= 8080

.PHONY: examples demo serve lessons check-examples
examples: $(EXAMPLES) $(WEBAPP) $(LIBEVENT_SERVER) $(CLI) $(LESSONS) ## Build the examples

demo: $(WEBAPP) | server ## Drive the web backend with curl, on a private Redis
	@sh examples/webapp/demo.sh $(WEBAPP)

serve: $(WEBAPP) | server ## Leave the web backend up for a browser; honours PORT
	@sh examples/with-redis.sh $(WEBAPP) --port $(PORT)

CHOSEN_LESSONS = $(if $(LESSON),$(filter $(BUILD)/examples/lessons/$(LESSON)-%,$(LESSONS)),$(LESSONS))

lessons: $(CHOSEN_LESSONS) | server ## Show why the library works as it does; LESSON=n picks one
	@for lesson in $(or $^,$(error There is no lesson $(LESSON))); do \
		sh examples/with-redis.sh $$lesson || exit; \
	done

check-examples: examples $(CLI_SEED) $(WITH_CLUSTER) | server
	@sh test/examples/programs.sh $(WEBAPP) $(EXAMPLES)
	@sh test/examples/webapp.sh $(WEBAPP)
	@sh test/examples/libevent.sh $(LIBEVENT_SERVER)
	@sh test/examples/cli.sh $(CLI) $(CLI_SEED)
	@sh test/examples/cli_queue.sh $(CLI) $(CLI_SEED)
	@sh test/examples/cli_incident.sh $(CLI) $(CLI_SEED)
	@$(WITH_CLUSTER) 'sh test/examples/cli_incident.sh $(CLI) $(CLI_SEED)'
	@sh test/examples/cli_lock.sh $(CLI)
	@sh test/examples/lessons.sh $(LESSONS)

include examples/nginx/nginx.mk

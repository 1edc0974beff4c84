# The nginx module, included by examples.mk. Only the goals here need nginx. They unpack Debian's
# into the build directory, unless NGINX_PROGRAM names another and NGINX_SOURCE its source tree.

NGINX_BUILD := $(abspath $(BUILD))/nginx
NGINX_PACKAGES ?= $(NGINX_BUILD)/packages
NGINX_TREE := $(NGINX_BUILD)/tree
NGINX_OBJS := $(NGINX_TREE)/objs
NGINX_MODULE := $(NGINX_BUILD)/ngx_http_patterns_module.so
NGINX_LOGIN := $(NGINX_BUILD)/login
NGINX_C_FILES := $(sort $(wildcard examples/nginx/src/*.c))

ifndef NGINX_SOURCE
NGINX_PROGRAM := $(NGINX_PACKAGES)/usr/sbin/nginx
NGINX_SOURCE := $(NGINX_PACKAGES)/usr/share/nginx/src
NGINX_FETCHED := $(NGINX_PACKAGES)/has-nginx
# A module must agree with nginx on whether there is PCRE, so configure has to find it.
NGINX_PCRE_CFLAGS := -isystem $(NGINX_PACKAGES)/usr/include
NGINX_PCRE_LDFLAGS = -L$(NGINX_PACKAGES)/usr/lib/$(shell $(CC) -print-multiarch)
endif
NGINX_PROGRAM ?= nginx

$(NGINX_PACKAGES)/has-nginx:
	@sh examples/nginx/fetch.sh $(@D) nginx nginx-dev libpcre2-dev && touch $@

$(NGINX_PACKAGES)/has-bench:
	@sh examples/nginx/fetch.sh $(@D) wrk libnginx-mod-http-lua libnginx-mod-http-ndk lua-nginx-redis \
		lua-resty-core lua-resty-lrucache libluajit2-5.1-2 libluajit2-5.1-common '?exact-name(libpcre3)' && touch $@

# nginx's own configure and Makefile build the module. It holds the library, so that it is one file
# to deploy. configure writes into the source tree, so it gets one made of links. The directory is a
# prerequisite so that a new source file is noticed.
$(NGINX_OBJS)/Makefile: examples/nginx/config examples/nginx/src $(NGINX_FETCHED)
	@echo "configuring $(NGINX_SOURCE)"
	@mkdir -p $(NGINX_TREE) && ln -sf $(abspath $(addprefix $(NGINX_SOURCE)/,auto configure src)) $(NGINX_TREE)
	@cd $(NGINX_TREE) && CFLAGS= PATTERNS_INCLUDE="$(CURDIR)/include" \
		PATTERNS_LIBS="$(abspath $(BUILD))/libpatterns.a -Wl,--exclude-libs,ALL $(DEP_LIBS) $(LDLIBS)" \
		sh ./configure --with-compat --without-http_gzip_module --with-cc="$(CC)" \
		--with-cc-opt="$(NGINX_PCRE_CFLAGS) $(CPPFLAGS) $(CFLAGS)" \
		--with-ld-opt="$(NGINX_PCRE_LDFLAGS) $(CFLAGS) $(LDFLAGS)" \
		--add-dynamic-module="$(CURDIR)/examples/nginx" >$(NGINX_BUILD)/configure.log 2>&1 || \
		{ tail $(NGINX_BUILD)/configure.log; exit 1; }

$(NGINX_MODULE): $(NGINX_OBJS)/Makefile $(wildcard examples/nginx/src/*) $(HEADERS) $(BUILD)/libpatterns.a
	@echo "building $@"
	@rm -f $(NGINX_OBJS)/$(@F) $(if $(filter $(HEADERS),$?),$(NGINX_OBJS)/addon/src/*.o)
	@MAKEFLAGS= $(MAKE) -s -C $(NGINX_TREE) -f objs/Makefile modules
	@mv $(NGINX_OBJS)/$(@F) $@

$(NGINX_LOGIN): examples/nginx/login.c $(BUILD)/libpatterns.a
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_CFLAGS) -o $@ $< $(PROGRAM_LIBS)

NGINX_ENVIRONMENT = NGINX_PROGRAM="$(NGINX_PROGRAM)" NGINX_MODULE="$(NGINX_MODULE)" \
	NGINX_LOGIN="$(NGINX_LOGIN)"
NGINX_TESTS := $(or $(SUITE),configuration limits redirects sessions outages lifecycle servers)

.PHONY: nginx-module nginx-demo check-nginx bench-nginx lint-nginx lint-nginx-scripts
nginx-module: $(NGINX_MODULE) ## Build the nginx module, for Debian's nginx or for NGINX_SOURCE

nginx-demo: $(NGINX_MODULE) $(NGINX_LOGIN) | server ## Show the module on a private nginx and Redis
	@$(NGINX_ENVIRONMENT) sh examples/nginx/demo.sh

check-nginx: nginx-demo $(CLI) ## Test the module; SUITE=name picks a file of test/nginx
	@for name in $(NGINX_TESTS); do \
		$(NGINX_ENVIRONMENT) CLI="$(CLI)" sh test/nginx/$$name.sh || exit; \
	done

bench-nginx: $(NGINX_MODULE) $(NGINX_PACKAGES)/has-bench | server ## Compare the module with lua-resty-redis; takes QUICK=1
	@$(NGINX_ENVIRONMENT) QUICK="$(BENCH_QUICK)" sh test/nginx/bench/run.sh $(NGINX_PACKAGES)

# These files need nginx's headers, so the other linting goals leave them to this one.
NGINX_LINTS := $(addprefix tidy/,$(NGINX_C_FILES)) $(addprefix warnings/,$(NGINX_C_FILES))
$(NGINX_LINTS): $(NGINX_OBJS)/Makefile
$(NGINX_LINTS): private LINT_CFLAGS = $(PROGRAM_CFLAGS) $(NGINX_PCRE_CFLAGS) -isystem $(NGINX_OBJS) \
	$(addprefix -isystem $(NGINX_TREE)/src/,core event event/modules event/quic os/unix http http/modules)

lint-nginx: $(NGINX_LINTS) ## Run clang-tidy and the strict warnings on the module

lint: lint-nginx-scripts
lint-nginx-scripts:
	@shellcheck examples/nginx/config
	@luacheck --no-config --quiet --formatter plain --codes test/nginx/bench --std ngx_lua \
		--globals wrk init request done

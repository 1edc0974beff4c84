BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

DEPS := hiredis libuv libssl libcrypto
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wformat=2 -Wvla -Wundef
LIB_CFLAGS = -std=c11 -D_GNU_SOURCE -pthread -fPIC -fno-semantic-interposition $(WARNINGS) \
	-Iinclude -Ilib -I$(BUILD)/lib $(shell $(PKG_CONFIG) --cflags $(DEPS))

SOURCES := $(sort $(wildcard lib/*/*.c lib/*/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LUA := $(sort $(wildcard lib/*/*.lua lib/*/*/*.lua))
SCRIPTS := $(shell grep -l '^\#!lua' $(LUA) /dev/null)
SCRIPT_HEADERS := $(SCRIPTS:%=$(BUILD)/%.h)

$(BUILD)/libpatterns.a: $(OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/lib/%.o: lib/%.c | $(SCRIPT_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(LIB_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(SCRIPT_HEADERS): $(BUILD)/%.h: % lib/embed-lua.sh $(filter-out $(SCRIPTS),$(LUA))
	@mkdir -p $(@D)
	sh lib/embed-lua.sh header $< > $@

.DELETE_ON_ERROR:
-include $(OBJECTS:.o=.d)

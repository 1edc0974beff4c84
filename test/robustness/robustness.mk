# This suite links a copy of the archive whose allocations go to heap.c.

OBJCOPY ?= objcopy
HEAP_FUNCTIONS := malloc calloc realloc strdup free pthread_create
HEAP_ARCHIVE := $(BUILD)/test/robustness/libpatterns.a

$(HEAP_ARCHIVE): $(TEST_ARCHIVE)
	@mkdir -p $(@D)
	$(OBJCOPY) $(foreach name,$(HEAP_FUNCTIONS),--redefine-sym $(name)=heap_$(name)) $< $@
	$(OBJCOPY) --redefine-sym calloc=heap_calloc_reply $(BUILD)/lib/core/reply_new.o $(@D)/reply_new.o
	$(AR) rs $@ $(@D)/reply_new.o

$(BUILD)/test/robustness/suite: $(HEAP_ARCHIVE)
$(BUILD)/test/robustness/suite: private SUITE_ARCHIVE = $(HEAP_ARCHIVE)

# This suite runs the client in other libraries' event loops.

LOOP_PACKAGES := libevent glib-2.0

$(BUILD)/test/embedded/loops.o: private PROGRAM_CFLAGS += $(call pkg_cflags,$(LOOP_PACKAGES))
$(BUILD)/test/embedded/suite: private DEP_LIBS += $(call pkg_libs,$(LOOP_PACKAGES))

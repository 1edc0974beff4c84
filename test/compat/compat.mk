# The guard of the ABI. A private header must not have a public one's name, or abidw takes it for public.

ABI_BASELINE := test/compat/libpatterns.abi
ABI_OPTIONS := --headers-dir include/patterns --drop-private-types --exported-interfaces-only \
	--suppressions test/compat/foreign.abignore --no-architecture \
	--no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed --type-id-style hash

$(BUILD)/libpatterns.abi: $(BUILD)/$(SHARED)
	@readelf -S $< | grep -q debug_info || { echo 'The ABI is read from debug information: build with -g.' >&2; exit 1; }
	abidw $(ABI_OPTIONS) --out-file $@ $<

.PHONY: check-abi abi-baseline
check-abi: $(BUILD)/libpatterns.abi ## Fail if the ABI has done anything but grow
	@awk -f test/compat/without_reserved.awk $(ABI_BASELINE) $(ABI_BASELINE) > $(BUILD)/released.abi
	@awk -f test/compat/without_reserved.awk $(ABI_BASELINE) $< > $(BUILD)/current.abi
	abidiff --no-added-syms $(BUILD)/released.abi $(BUILD)/current.abi

abi-baseline: check-abi ## Add what has grown to the baseline
	cp $(BUILD)/libpatterns.abi $(ABI_BASELINE)

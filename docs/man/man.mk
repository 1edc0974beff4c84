# The man pages: one for each header, with links for its functions, types and short names, and one
# for patterns-cli, from docs/cli.md.

MANDIR ?= $(PREFIX)/share/man
DEST_MAN = $(DESTDIR)$(MANDIR)
MAN_STAMP := $(BUILD)/man/made

$(MAN_STAMP): include/patterns.h $(HEADERS) docs/cli.md $(wildcard docs/man/*)
	sh docs/man/make.sh $(@D) $(VERSION) && touch $@

.PHONY: man install-man uninstall-man
man: $(MAN_STAMP) ## Make the man pages

install: install-man
install-man: $(MAN_STAMP)
	umask 022 && mkdir -p "$(DEST_MAN)/man1" "$(DEST_MAN)/man3"
	$(INSTALL) -m 644 $(BUILD)/man/man1/* "$(DEST_MAN)/man1"
	$(INSTALL) -m 644 $(BUILD)/man/man3/* "$(DEST_MAN)/man3"

uninstall: uninstall-man
uninstall-man: $(MAN_STAMP)
	for page in $$(cd $(BUILD)/man && echo man?/*); do rm -f "$(DEST_MAN)/$$page"; done

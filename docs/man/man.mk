# The man pages, made from the headers: one for each, and a link to it for each of its functions.

MANDIR ?= $(PREFIX)/share/man
DEST_MAN = $(DESTDIR)$(MANDIR)
MAN_STAMP := $(BUILD)/man/made

$(MAN_STAMP): include/patterns.h $(HEADERS) $(wildcard docs/man/*)
	sh docs/man/make.sh $(@D) $(VERSION) && touch $@

.PHONY: man install-man uninstall-man
man: $(MAN_STAMP) ## Make the man pages

install: install-man
install-man: $(MAN_STAMP)
	umask 022 && mkdir -p "$(DEST_MAN)/man3"
	$(INSTALL) -m 644 $(BUILD)/man/man3/* "$(DEST_MAN)/man3"

uninstall: uninstall-man
uninstall-man: $(MAN_STAMP)
	for page in $$(cd $(BUILD)/man && echo man?/*); do rm -f "$(DEST_MAN)/$$page"; done

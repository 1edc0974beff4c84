#include "engine/runners/fork_mark.h"

#include <sys/mman.h>

void pat__fork_mark_init(pat__fork_mark *mark) {
    bool *const page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *mark = (pat__fork_mark){.pid = getpid()};
    if (page == MAP_FAILED)
        return;
    if (madvise(page, sizeof *page, MADV_WIPEONFORK) == 0) {
        *page = true;
        mark->page = page;
    } else {
        munmap(page, sizeof *page);
    }
}

void pat__fork_mark_destroy(const pat__fork_mark *mark) {
    if (mark->page)
        munmap(mark->page, sizeof *mark->page);
}

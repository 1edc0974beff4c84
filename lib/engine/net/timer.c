#include "engine/net/timer.h"

#include <stddef.h>

static void attach(pat__timer **place, pat__timer *timer) {
    *place = timer;
    if (timer)
        timer->place = place;
}

/* Joins two heaps. The sibling and place of the root that results are the caller's to set. */
static pat__timer *meld(pat__timer *a, pat__timer *b) {
    if (!a || !b)
        return a ? a : b;
    pat__timer *const root = b->at_ms < a->at_ms ? b : a, *const under = root == a ? b : a;
    attach(&under->sibling, root->child);
    attach(&root->child, under);
    return root;
}

static pat__timer *meld_siblings(pat__timer *next) {
    pat__timer *pairs = NULL, *root = NULL;
    while (next) {
        pat__timer *const a = next, *const b = a->sibling;
        next = b ? b->sibling : NULL;
        pat__timer *const pair = meld(a, b);
        pair->sibling = pairs;
        pairs = pair;
    }
    for (; pairs; pairs = next) {
        next = pairs->sibling;
        root = meld(root, pairs);
    }
    return root;
}

void pat__timer_stop(pat__timer *timer) {
    if (!timer->place)
        return;
    pat__timer *const replacement = meld_siblings(timer->child);
    if (replacement)
        attach(&replacement->sibling, timer->sibling);
    attach(timer->place, replacement ? replacement : timer->sibling);
    timer->place = NULL;
}

void pat__timer_start(pat__timers *timers, pat__timer *timer, int64_t at_ms,
                      void (*callback)(pat__timer *)) {
    pat__timer_stop(timer);
    *timer = (pat__timer){.at_ms = at_ms, .callback = callback};
    attach(&timers->first, meld(timers->first, timer));
    timers->first->sibling = NULL;
}

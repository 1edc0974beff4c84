#include "engine/net/timer.h"

#include <stddef.h>

static void attach(pat__alarm **place, pat__alarm *alarm) {
    *place = alarm;
    if (alarm)
        alarm->place = place;
}

/* Joins two heaps. The sibling and place of the root that results are the caller's to set. */
static pat__alarm *meld(pat__alarm *a, pat__alarm *b) {
    if (!a || !b)
        return a ? a : b;
    pat__alarm *const root = b->at_ms < a->at_ms ? b : a, *const under = root == a ? b : a;
    attach(&under->sibling, root->child);
    attach(&root->child, under);
    return root;
}

static pat__alarm *meld_siblings(pat__alarm *next) {
    pat__alarm *pairs = NULL, *root = NULL;
    while (next) {
        pat__alarm *const a = next, *const b = a->sibling;
        next = b ? b->sibling : NULL;
        pat__alarm *const pair = meld(a, b);
        pair->sibling = pairs;
        pairs = pair;
    }
    for (; pairs; pairs = next) {
        next = pairs->sibling;
        root = meld(root, pairs);
    }
    return root;
}

void pat__alarm_stop(pat__alarm *alarm) {
    if (!alarm->place)
        return;
    pat__alarm *const heir = meld_siblings(alarm->child);
    if (heir)
        attach(&heir->sibling, alarm->sibling);
    attach(alarm->place, heir ? heir : alarm->sibling);
    alarm->place = NULL;
}

void pat__alarm_set(pat__alarms *alarms, pat__alarm *alarm, int64_t at_ms,
                    void (*ring)(pat__alarm *)) {
    pat__alarm_stop(alarm);
    *alarm = (pat__alarm){.at_ms = at_ms, .ring = ring};
    attach(&alarms->first, meld(alarms->first, alarm));
    alarms->first->sibling = NULL;
}

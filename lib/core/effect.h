/* What a command does on the server, and so what may be done when its reply is lost. */
#ifndef PAT__EFFECT_H
#define PAT__EFFECT_H

#include "patterns/hiredis.h"

typedef struct {
    bool writes;     /* It needs a server that accepts writes. */
    bool repeatable; /* Running it twice equals running it once, so it may be sent again. */
    bool temporary;  /* It writes only working keys, which expire and which no reader sees. */
} pat__effect;

static inline pat__effect pat__effect_of(pat_effect effect) {
    return (pat__effect){.writes = effect != PAT_READS, .repeatable = effect != PAT_WRITES};
}

/* Whether the application could see a change. Only such a command can be in doubt or durable. */
static inline bool pat__changes_data(pat__effect effect) {
    return effect.writes && !effect.temporary;
}

#endif

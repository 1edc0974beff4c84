/* Sessions of four fields, against a hash for each. */
#ifndef BENCH_CASES_SESSIONS_H
#define BENCH_CASES_SESSIONS_H

#include "bench/bench.h"

typedef struct {
    pat_sessions *store;
    size_t count;
    char (*ids)[64];
} session_case;

/* Makes the store, with room for count ids. It stores no session yet. */
session_case session_case_new(size_t count);
void session_case_free(session_case *sessions);

/* Stores the sessions of both sides. */
void session_case_load(const session_case *sessions);

/* The id that operation i works on, and the baseline's key for it. */
pat_str session_case_id(const session_case *sessions, uint64_t i);
pat_str session_case_key(const session_case *sessions, uint64_t i, bench_key_buffer *buffer);

/* Stores session i, for i below count. The library's side must run first, as it chooses the ids. */
bench_case session_loads(const session_case *sessions);

/* Touches a session, against HGETALL and EXPIRE. */
bench_case session_touches(const session_case *sessions);

#endif

/* What the tests of sessions share: a store, and short ways to use it. */
#ifndef SESSION_HELPERS_H
#define SESSION_HELPERS_H

#include "support/test.h"

extern pat_sessions *store;
extern pat_session login, seen;
extern pat_session_roster roster;

void suite_setup(void);
void suite_teardown(void);

/* An array of fields and its length, as two arguments. */
#define FIELDS(...) (const pat_field[]){__VA_ARGS__}, COUNT_OF(((const pat_field[]){__VA_ARGS__}))

/* Replaces the store. The name defaults to "login". */
void use(pat_sessions_options options);

/* A copy of a result's text that lasts. */
pat_str lasting(pat_str result);

/* These leave the session in login, and return its id. */
pat_str log_in(pat_str user);
pat_str log_in_from(pat_str id, pat_str user);

/* These leave the session in seen. */
bool touch(pat_str id);
bool peek(pat_str id);
pat_str rotate(pat_str id);

/* These return whether the session was found. */
bool set(pat_str id, pat_str name, pat_str value);
bool destroy(pat_str id);

/* The field of a session that must exist. It is valid until seen changes. */
pat_str field_of(pat_str id, const char *name);

/* Leaves user's sessions in roster, and returns how many there are. */
size_t list(pat_str user);

int64_t destroy_user(pat_str user, pat_str keep_id);

/* The keys of the only session and of the only index. */
pat_str session_key(void);
pat_str index_key(void);

/* Runs a command, in which %b stands for key. */
void on_key(const char *format, pat_str key);

/* Ages the only session, which must be anonymous, as if ms had passed. */
void let_pass(int64_t ms);

void expect_every_key_to_expire(void);

/* Performs one step of op. Returns false once it is complete, so that a test can put other work
 * between any two of its round trips. */
bool step(pat_op op);

/* Performs the remaining steps, which must succeed, and frees op. */
void finish(pat_op op);

/* Performs up to this many steps and frees op, as if its process had crashed. Returns whether there
 * were more to come. */
bool crash_after(int steps, pat_op op);

/* Gives first this many steps, then runs all of second, and then the rest of first. Returns whether
 * first was still unfinished at that point. */
bool interrupt_after(int steps, pat_op first, pat_op second);

#endif

/* Limiters with a key_template: fixed windows whose counters other programs also increment. */
#ifndef PAT__RATELIMIT_ADOPTED_H
#define PAT__RATELIMIT_ADOPTED_H

#include "patterns/ratelimit/limiter.h"

/* Checks the template, and the options that go with it. Returns false after setting err. */
bool pat__adopted_parse(pat__key_template *out, const pat_ratelimit_options *options,
                        pat_error *err);

/* The part of a template between the braces of its hash tag. It is empty if there is none, or if it
 * changes with the time. */
pat__key_template pat__adopted_lasting_tag(pat__key_template key_template);

/* Fails op if the template has no place for subject, also where no counter's key is needed. */
bool pat__adopted_check_subject(pat__op *op, const pat_ratelimit *limiter, pat_str subject);

/* These add a key to the latest command. The second is for a limiter with a lasting tag. */
void pat__adopted_counter_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject,
                              const pat__window *window);
void pat__adopted_block_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject);

/* Fails op for the error reply to its command, which named an adopted key beside other keys. */
void pat__adopted_fail(pat__op *op, const redisReply *error, const pat__script *script);

#endif

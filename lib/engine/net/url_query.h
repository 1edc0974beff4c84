/* The parameters after the ? of a URL. */
#ifndef PAT__URL_QUERY_H
#define PAT__URL_QUERY_H

#include "patterns/core.h"

typedef enum { PAT__NOT_GIVEN, PAT__NO, PAT__YES } pat__choice;

typedef struct {
    pat_str db; /* Its ptr is NULL if it was not given. */
    pat__choice tls, verify;
} pat__url_query;

/* An unknown parameter, a bad value and two different values for one parameter are PAT_EINVAL. */
bool pat__url_query_parse(pat_str text, pat__url_query *out, pat_error *err);

#endif

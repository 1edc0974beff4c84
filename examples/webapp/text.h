/* text - users' bytes on their way in (names) and out (JSON). */
#ifndef WEBAPP_TEXT_H
#define WEBAPP_TEXT_H

#include <patterns/core.h>
#include <stdio.h>

/* Returns text without the white space around it. */
pat_str text_trim(pat_str text);

/* Whether text is UTF-8 without control characters. */
bool text_is_printable(pat_str text);

/* Writes text as a JSON string that is also inert in HTML and on a terminal. A byte that is not
 * UTF-8 becomes U+FFFD. */
void text_write_json(FILE *out, pat_str text);

#endif

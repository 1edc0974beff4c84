/* Writes untrusted bytes with escapes, so that they are safe to display. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <patterns.h>
#include <stdio.h>

/* Writes text for a terminal, with \xNN for each byte of what is not plainly visible in this
 * locale, and \\ for a backslash. Returns its width in columns. With a NULL out it only measures.
 */
size_t text_show(FILE *out, pat_str text);

/* Writes "name":"text" in ASCII. Bytes that are not UTF-8 become U+FFFD, and a member name_hex then
 * follows with the exact bytes. */
void text_json_member(FILE *out, const char *name, pat_str text);

#endif

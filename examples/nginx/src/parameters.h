/* A directive's name=value parameters, read into a struct as a table describes. */
#ifndef NGX_PATTERNS_PARAMETERS_H
#define NGX_PATTERNS_PARAMETERS_H

#include "module.h"

typedef struct ngx_patterns_parameter ngx_patterns_parameter;

/* A word that stands for a number. A list of them ends with a NULL word. */
typedef struct {
    const char *word;
    int64_t value;
} ngx_patterns_choice;

/* Stores value, which is terminated and not empty, in field; or reports why not. */
typedef bool ngx_patterns_reader(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                                 ngx_str_t value, void *field);

/* A row of the table, which has at most 64 and ends with a NULL name. */
struct ngx_patterns_parameter {
    const char *name;
    ngx_patterns_reader *read;
    size_t offset;
    const ngx_patterns_choice *choices; /* Words that it takes, besides any number or time. */
    bool is_required;
};

ngx_patterns_reader ngx_patterns_read_text;     /* const char * */
ngx_patterns_reader ngx_patterns_read_count;    /* int64_t, from 0 */
ngx_patterns_reader ngx_patterns_read_positive; /* int64_t, from 1 */
ngx_patterns_reader ngx_patterns_read_int;      /* int, from 1 */
ngx_patterns_reader ngx_patterns_read_time;     /* int64_t, in milliseconds, from 1 */
ngx_patterns_reader ngx_patterns_read_enum;     /* An enum, from choices */
ngx_patterns_reader ngx_patterns_read_bool;     /* bool, from choices */
ngx_patterns_reader ngx_patterns_read_zone;     /* pat_zone */
ngx_patterns_reader ngx_patterns_read_template; /* ngx_http_complex_value_t */
ngx_patterns_reader ngx_patterns_read_file;     /* ngx_patterns_file */

extern const ngx_patterns_choice ngx_patterns_off[];      /* off is PAT_OFF. */
extern const ngx_patterns_choice ngx_patterns_on_off[];   /* on is true. */
extern const ngx_patterns_choice ngx_patterns_inverted[]; /* off is true. */

/* Reads the directive's words from the third on into target, or reports why not. A report never
 * repeats a value, which may be a password. */
bool ngx_patterns_read_parameters(ngx_conf_t *cf, const ngx_patterns_parameter *table,
                                  void *target);

#endif

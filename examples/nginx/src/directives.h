/* The handlers of the directives, and what they share. */
#ifndef NGX_PATTERNS_DIRECTIVES_H
#define NGX_PATTERNS_DIRECTIVES_H

#include "module.h"

typedef char *ngx_patterns_directive(ngx_conf_t *cf, ngx_command_t *command, void *conf);

ngx_patterns_directive ngx_patterns_server_directive;
ngx_patterns_directive ngx_patterns_limit_zone_directive;
ngx_patterns_directive ngx_patterns_limit_directive;
ngx_patterns_directive ngx_patterns_limit_headers_directive;
ngx_patterns_directive ngx_patterns_session_store_directive;
ngx_patterns_directive ngx_patterns_session_directive;

/* Whether each cost in a location's limits, which may be NULL, could fit in its zone. If not, it
 * reports that. The zones must be defined by now. */
bool ngx_patterns_costs_fit(ngx_conf_t *cf, const ngx_array_t *limits);

/* The directive's word at index, terminated. Its own name is word 0. */
static inline const char *ngx_patterns_word(const ngx_conf_t *cf, ngx_uint_t index) {
    return (const char *)((const ngx_str_t *)cf->args->elts)[index].data;
}

/* Reports what is wrong with the directive, in nginx's format, and returns NGX_CONF_ERROR. */
char *ngx_patterns_refuse(ngx_conf_t *cf, const char *format, ...);

/* Returns the entry of definitions that word 1 names, adding a zeroed one of size bytes if there is
 * none. NULL if memory is out. */
void *ngx_patterns_refer(ngx_conf_t *cf, ngx_array_t *definitions, size_t size);

/* The same for the directive that defines it. release gets the entry when the configuration is
 * dropped. Returns NULL after reporting a second definition. */
void *ngx_patterns_define(ngx_conf_t *cf, ngx_array_t *definitions, size_t size,
                          ngx_pool_cleanup_pt release);

/* Whether all that were named have been defined. If not, it reports the directive as missing. */
bool ngx_patterns_all_defined(ngx_conf_t *cf, const ngx_array_t *definitions,
                              const char *directive);

#endif

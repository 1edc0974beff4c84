/* The variables. None can be assigned, and none is cached: their values come only with the check.
 */
#ifndef NGX_PATTERNS_VARIABLES_H
#define NGX_PATTERNS_VARIABLES_H

#include "directives.h"

ngx_int_t ngx_patterns_add_variables(ngx_conf_t *cf);

ngx_patterns_directive ngx_patterns_session_field_directive;

#endif

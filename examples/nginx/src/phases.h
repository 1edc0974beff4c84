/* Where the module takes part in a request. */
#ifndef NGX_PATTERNS_PHASES_H
#define NGX_PATTERNS_PHASES_H

#include "module.h"

ngx_int_t ngx_patterns_add_handlers(ngx_conf_t *cf);

#endif

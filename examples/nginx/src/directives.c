/* What the directives share: error messages, and finding zones and stores by name. */
#include "directives.h"

char *ngx_patterns_refuse(ngx_conf_t *cf, const char *format, ...) {
    u_char text[NGX_MAX_CONF_ERRSTR];
    va_list arguments;
    va_start(arguments, format);
    const u_char *const end = ngx_vslprintf(text, text + sizeof text, format, arguments);
    va_end(arguments);
    ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "%s: %*s", ngx_patterns_word(cf, 0),
                       (size_t)(end - text), text);
    return NGX_CONF_ERROR;
}

void *ngx_patterns_refer(ngx_conf_t *cf, ngx_array_t *definitions, size_t size) {
    const char *const name = ngx_patterns_word(cf, 1);
    ngx_patterns_definition **const known = definitions->elts;
    for (ngx_uint_t i = 0; i < definitions->nelts; i++)
        if (strcmp(known[i]->name, name) == 0)
            return known[i];

    ngx_patterns_definition *const added = ngx_pcalloc(cf->pool, size);
    ngx_patterns_definition **const place = added ? ngx_array_push(definitions) : NULL;
    if (!place)
        return NULL;
    *added = (ngx_patterns_definition){.name = name,
                                       .index = definitions->nelts - 1,
                                       .file = cf->conf_file->file.name.data,
                                       .line = cf->conf_file->line};
    return *place = added;
}

void *ngx_patterns_define(ngx_conf_t *cf, ngx_array_t *definitions, size_t size,
                          ngx_pool_cleanup_pt release) {
    ngx_patterns_definition *const definition = ngx_patterns_refer(cf, definitions, size);
    ngx_pool_cleanup_t *const cleanup = ngx_pool_cleanup_add(cf->pool, 0);
    if (!definition || !cleanup)
        return NULL;
    if (definition->is_defined) {
        ngx_patterns_refuse(cf, "\"%s\" is already defined", definition->name);
        return NULL;
    }
    if (strcmp(definition->name, "off") == 0 || strpbrk(definition->name, "=$")) {
        ngx_patterns_refuse(cf, "a name must come first; it cannot be \"off\", or hold = or $");
        return NULL;
    }
    definition->is_defined = true;
    cleanup->handler = release;
    cleanup->data = definition;
    return definition;
}

bool ngx_patterns_all_defined(ngx_conf_t *cf, const ngx_array_t *definitions,
                              const char *directive) {
    ngx_patterns_definition *const *const known = definitions->elts;
    for (ngx_uint_t i = 0; i < definitions->nelts; i++) {
        if (known[i]->is_defined)
            continue;
        ngx_log_error(NGX_LOG_EMERG, cf->log, 0, "no %s defines \"%s\", which is used in %s:%ui",
                      directive, known[i]->name, known[i]->file, known[i]->line);
        return false;
    }
    return true;
}

/* The directives that define rate limits and apply them to locations. */
#include "directives.h"
#include "parameters.h"

#define FIELD(member) .offset = offsetof(ngx_patterns_zone, member)

static const ngx_patterns_choice algorithms[] = {{"sliding_window", PAT_SLIDING_WINDOW},
                                                 {"fixed_window", PAT_FIXED_WINDOW},
                                                 {"sliding_counter", PAT_SLIDING_COUNTER},
                                                 {"token_bucket", PAT_TOKEN_BUCKET},
                                                 {0}};
static const ngx_patterns_choice outage_policies[] = {{"deny", NGX_PATTERNS_DENY},
                                                      {"allow", NGX_PATTERNS_ALLOW},
                                                      {"fallback", NGX_PATTERNS_FALLBACK},
                                                      {0}};
static const ngx_patterns_choice periods[] = {{"hourly", PAT_HOURLY},
                                              {"daily", PAT_DAILY},
                                              {"weekly", PAT_WEEKLY},
                                              {"monthly", PAT_MONTHLY},
                                              {0}};
static const ngx_patterns_choice forever[] = {{"forever", PAT_FOREVER}, {0}};

static const ngx_patterns_parameter zone_parameters[] = {
    {"key", ngx_patterns_read_template, FIELD(key), .is_required = true},
    {"limit", ngx_patterns_read_count, FIELD(options.limit), ngx_patterns_off, .is_required = true},
    {"window", ngx_patterns_read_time, FIELD(options.window_ms)},
    {"period", ngx_patterns_read_enum, FIELD(options.period), periods},
    {"time_zone", ngx_patterns_read_zone, FIELD(options.zone)},
    {"anchor_ms", ngx_patterns_read_positive, FIELD(options.anchor_ms)},
    {"algorithm", ngx_patterns_read_enum, FIELD(options.algorithm), algorithms},
    {"burst", ngx_patterns_read_positive, FIELD(options.burst)},
    {"outage", ngx_patterns_read_enum, FIELD(outage), outage_policies},
    {"fallback_limit", ngx_patterns_read_positive, FIELD(options.fallback_limit)},
    {"fallback_size", ngx_patterns_read_positive, FIELD(fallback_size)},
    {"policy", ngx_patterns_read_text, FIELD(options.policy)},
    {"group", ngx_patterns_read_text, FIELD(options.group)},
    {"shards", ngx_patterns_read_int, FIELD(options.shards)},
    {"key_template", ngx_patterns_read_text, FIELD(options.key_template)},
    {"blocks", ngx_patterns_read_bool, FIELD(options.blocks), ngx_patterns_on_off},
    {"block", ngx_patterns_read_time, FIELD(options.block_ms), forever},
    {"deny_cache", ngx_patterns_read_positive, FIELD(deny_cache_size)},
    {0}};

static const ngx_patterns_parameter limit_parameters[] = {
    {"cost", ngx_patterns_read_count, .offset = offsetof(ngx_patterns_limit, cost)}, {0}};

static void free_zone(void *data) {
    const ngx_patterns_zone *const zone = data;
    pat_ratelimit_free(zone->limiter);
    pat_deny_cache_free(zone->options.deny_cache);
    pat_fallback_free(zone->options.fallback);
}

/* Returns NULL, or what the library would refuse in words that the configuration does not have. */
static const char *conflict_in(const ngx_patterns_zone *zone) {
    const pat_ratelimit_options *const options = &zone->options;
    const bool has_period = options->period != PAT_ALL_TIME;
    if (has_period == (options->window_ms > 0))
        return has_period ? "give \"window\" or \"period\", not both"
                          : "\"window\" is missing; give it or \"period\"";
    if (options->burst > 0 && options->algorithm != PAT_TOKEN_BUCKET)
        return "\"burst\" needs algorithm=token_bucket";
    if ((has_period || options->anchor_ms > 0) && options->algorithm != PAT_FIXED_WINDOW)
        return "\"period\" and \"anchor_ms\" need algorithm=fixed_window";
    if (!has_period && (options->zone.local || options->zone.offset_minutes != 0))
        return "\"time_zone\" needs \"period\"";
    if ((options->fallback_limit > 0 || zone->fallback_size > 0) &&
        zone->outage != NGX_PATTERNS_FALLBACK)
        return "\"fallback_limit\" and \"fallback_size\" need outage=fallback";
    return NULL;
}

char *ngx_patterns_limit_zone_directive(ngx_conf_t *cf, ngx_command_t *command, void *conf) {
    (void)command;
    ngx_patterns_main_conf *const main_conf = conf;
    ngx_patterns_zone *const zone =
        ngx_patterns_define(cf, &main_conf->zones, sizeof *zone, free_zone);
    if (!zone || !ngx_patterns_read_parameters(cf, zone_parameters, zone))
        return NGX_CONF_ERROR;
    pat_ratelimit_options *const options = &zone->options;
    const char *const conflict = conflict_in(zone);
    if (conflict)
        return ngx_patterns_refuse(cf, "%s", conflict);
    options->fail_open = zone->outage == NGX_PATTERNS_ALLOW;
    options->name = zone->definition.name;
    options->policy = options->policy ? options->policy : options->name;

    pat_error err;
    if (zone->deny_cache_size > 0) {
        options->deny_cache = pat_deny_cache_new((size_t)zone->deny_cache_size, &err);
        if (!options->deny_cache)
            return ngx_patterns_refuse(cf, "deny_cache: %s", err.message);
    }
    if (zone->outage == NGX_PATTERNS_FALLBACK) {
        options->fallback = pat_fallback_new((size_t)zone->fallback_size, &err);
        if (!options->fallback)
            return ngx_patterns_refuse(cf, "fallback_size: %s", err.message);
    }
    zone->limiter = pat_ratelimit_new(options, &err);
    return zone->limiter ? NGX_CONF_OK : ngx_patterns_refuse(cf, "%s", err.message);
}

static char *add_limit(ngx_conf_t *cf, ngx_array_t *limits) {
    ngx_patterns_main_conf *const main_conf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_patterns_module);
    ngx_patterns_limit limit = {
        .zone = ngx_patterns_refer(cf, &main_conf->zones, sizeof *limit.zone), .cost = 1};
    if (!limit.zone || !ngx_patterns_read_parameters(cf, limit_parameters, &limit))
        return NGX_CONF_ERROR;
    const ngx_patterns_limit *const earlier = limits->elts;
    for (ngx_uint_t i = 0; i < limits->nelts; i++)
        if (earlier[i].zone == limit.zone)
            return ngx_patterns_refuse(cf, "\"%s\" is given twice", limit.zone->definition.name);
    if (limits->nelts == PAT_MAX_CHARGES)
        return ngx_patterns_refuse(cf, "at most %d limits can apply together", PAT_MAX_CHARGES);
    ngx_patterns_limit *const place = ngx_array_push(limits);
    if (!place)
        return NGX_CONF_ERROR;
    *place = limit;
    return NGX_CONF_OK;
}

char *ngx_patterns_limit_directive(ngx_conf_t *cf, ngx_command_t *command, void *conf) {
    (void)command;
    ngx_patterns_loc_conf *const location = conf;
    const bool is_first = location->limits == NGX_CONF_UNSET_PTR;
    const bool is_off = strcmp(ngx_patterns_word(cf, 1), "off") == 0;
    if (!location->limits || (is_off && (!is_first || cf->args->nelts > 2)))
        return ngx_patterns_refuse(cf, "\"off\" must stand alone");
    if (is_off) {
        location->limits = NULL;
        return NGX_CONF_OK;
    }
    if (is_first)
        location->limits = ngx_array_create(cf->pool, 2, sizeof(ngx_patterns_limit));
    return location->limits ? add_limit(cf, location->limits) : NGX_CONF_ERROR;
}

char *ngx_patterns_limit_headers_directive(ngx_conf_t *cf, ngx_command_t *command, void *conf) {
    (void)command;
    ngx_patterns_loc_conf *const location = conf;
    if (location->header_styles != NGX_CONF_UNSET_UINT)
        return "is duplicate";
    location->header_styles = 0;
    for (ngx_uint_t i = 1; i < cf->args->nelts; i++) {
        const char *const style = ngx_patterns_word(cf, i);
        if (strcmp(style, "draft_10") == 0)
            location->header_styles |= PAT_HEADERS_DRAFT_10;
        else if (strcmp(style, "x") == 0)
            location->header_styles |= PAT_HEADERS_X;
        else if (strcmp(style, "off") != 0 || cf->args->nelts > 2)
            return ngx_patterns_refuse(cf, "give \"draft_10\", \"x\" or both; or else \"off\"");
    }
    return NGX_CONF_OK;
}

bool ngx_patterns_costs_fit(ngx_conf_t *cf, const ngx_array_t *limits) {
    for (ngx_uint_t i = 0; limits && i < limits->nelts; i++) {
        const ngx_patterns_limit *const limit = (const ngx_patterns_limit *)limits->elts + i;
        const pat_ratelimit_options *const options = &limit->zone->options;
        const int64_t capacity = options->burst > 0 ? options->burst : options->limit;
        if (options->limit > 0 && limit->cost > capacity) {
            ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                          "patterns_limit: cost=%L can never fit in \"%s\", which holds %L",
                          limit->cost, options->name, capacity);
            return false;
        }
    }
    return true;
}

#include "parameters.h"

#include "directives.h"

enum { LARGEST_FILE = 16 << 20 };

const ngx_patterns_choice ngx_patterns_off[] = {{"off", PAT_OFF}, {0}};
const ngx_patterns_choice ngx_patterns_on_off[] = {{"on", true}, {"off", false}, {0}};
const ngx_patterns_choice ngx_patterns_inverted[] = {{"on", false}, {"off", true}, {0}};

/* Reports what the parameter takes: kind, unless that is NULL, and its choices. */
static bool expected(ngx_conf_t *cf, const ngx_patterns_parameter *parameter, const char *kind) {
    u_char text[256], *const last = text + sizeof text;
    u_char *end = ngx_slprintf(text, last, "%s", kind ? kind : "");
    for (const ngx_patterns_choice *choice = parameter->choices; choice && choice->word; choice++) {
        const char *const separator = end == text ? "" : choice[1].word ? ", " : " or ";
        end = ngx_slprintf(end, last, "%s\"%s\"", separator, choice->word);
    }
    ngx_patterns_refuse(cf, "\"%s\" must be %*s", parameter->name, (size_t)(end - text), text);
    return false;
}

static bool choose(const ngx_patterns_parameter *parameter, ngx_str_t value, int64_t *out) {
    for (const ngx_patterns_choice *choice = parameter->choices; choice && choice->word; choice++)
        if (ngx_strcmp(choice->word, value.data) == 0) {
            *out = choice->value;
            return true;
        }
    return false;
}

static bool read_number(ngx_conf_t *cf, const ngx_patterns_parameter *parameter, ngx_str_t value,
                        int64_t least, int64_t most, int64_t *out) {
    *out = ngx_atoof(value.data, value.len);
    if ((*out >= least && *out <= most) || choose(parameter, value, out))
        return true;
    u_char kind[64];
    ngx_sprintf(kind, "a whole number from %L to %L%Z", least, most);
    return expected(cf, parameter, (const char *)kind);
}

bool ngx_patterns_read_text(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                            ngx_str_t value, void *field) {
    (void)cf;
    (void)parameter;
    *(const char **)field = (const char *)value.data;
    return true;
}

bool ngx_patterns_read_count(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                             ngx_str_t value, void *field) {
    return read_number(cf, parameter, value, 0, PAT_MAX_QUOTA, field);
}

bool ngx_patterns_read_positive(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                                ngx_str_t value, void *field) {
    return read_number(cf, parameter, value, 1, PAT_MAX_QUOTA, field);
}

bool ngx_patterns_read_int(ngx_conf_t *cf, const ngx_patterns_parameter *parameter, ngx_str_t value,
                           void *field) {
    int64_t number;
    if (!read_number(cf, parameter, value, 1, INT_MAX, &number))
        return false;
    *(int *)field = (int)number;
    return true;
}

bool ngx_patterns_read_time(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                            ngx_str_t value, void *field) {
    int64_t *const ms = field;
    *ms = ngx_parse_time(&value, 0);
    return *ms > 0 || choose(parameter, value, ms) ||
           expected(cf, parameter, "a time above zero (such as 500ms, 10s, 1h or 30d)");
}

bool ngx_patterns_read_enum(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                            ngx_str_t value, void *field) {
    int64_t chosen;
    if (!choose(parameter, value, &chosen))
        return expected(cf, parameter, NULL);
    *(int *)field = (int)chosen;
    return true;
}

bool ngx_patterns_read_bool(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                            ngx_str_t value, void *field) {
    int64_t chosen;
    if (!choose(parameter, value, &chosen))
        return expected(cf, parameter, NULL);
    *(bool *)field = chosen;
    return true;
}

bool ngx_patterns_read_zone(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                            ngx_str_t value, void *field) {
    pat_zone *const zone = field;
    zone->local = ngx_strcmp(value.data, "local") == 0;
    if (zone->local)
        return true;
    const bool has_form =
        value.len == strlen("+05:30") && strchr("+-", value.data[0]) && value.data[3] == ':';
    const ngx_int_t hours = has_form ? ngx_atoi(value.data + 1, 2) : NGX_ERROR;
    const ngx_int_t minutes = has_form ? ngx_atoi(value.data + 4, 2) : NGX_ERROR;
    if (hours < 0 || minutes < 0 || minutes >= 60)
        return expected(cf, parameter, "an offset such as +05:30, or \"local\"");
    zone->offset_minutes = (int)(hours * 60 + minutes) * (value.data[0] == '-' ? -1 : 1);
    return true;
}

bool ngx_patterns_read_template(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                                ngx_str_t value, void *field) {
    (void)parameter;
    ngx_http_compile_complex_value_t compiler = {.cf = cf, .value = &value, .complex_value = field};
    return ngx_http_compile_complex_value(&compiler) == NGX_OK;
}

/* Returns NULL, or what went wrong. The content is terminated. */
static const char *read_content(ngx_pool_t *pool, ngx_fd_t fd, ngx_str_t *content) {
    ngx_file_info_t info;
    if (ngx_fd_info(fd, &info) == NGX_FILE_ERROR)
        return strerror(ngx_errno);
    if (!ngx_is_file(&info) || ngx_file_size(&info) == 0 || ngx_file_size(&info) > LARGEST_FILE)
        return "it is empty, too large or not a regular file";
    content->len = (size_t)ngx_file_size(&info);
    content->data = ngx_pcalloc(pool, content->len + 1);
    if (!content->data)
        return "out of memory";
    const ssize_t count = ngx_read_fd(fd, content->data, content->len);
    if (count < 0)
        return strerror(ngx_errno);
    return (size_t)count == content->len ? NULL : "it changed meanwhile";
}

bool ngx_patterns_read_file(ngx_conf_t *cf, const ngx_patterns_parameter *parameter,
                            ngx_str_t value, void *field) {
    ngx_patterns_file *const file = field;
    if (ngx_conf_full_name(cf->cycle, &value, 1) != NGX_OK)
        return false;
    file->path = (const char *)value.data;
    const ngx_fd_t fd =
        ngx_open_file(value.data, NGX_FILE_RDONLY | NGX_FILE_NONBLOCK, NGX_FILE_OPEN, 0);
    const char *const fault =
        fd == NGX_INVALID_FILE ? strerror(ngx_errno) : read_content(cf->pool, fd, &file->content);
    if (fault)
        ngx_patterns_refuse(cf, "cannot read the %s \"%s\": %s", parameter->name, file->path,
                            fault);
    if (fd != NGX_INVALID_FILE)
        ngx_close_file(fd);
    return !fault;
}

static const ngx_patterns_parameter *find(const ngx_patterns_parameter *table, const u_char *name,
                                          size_t length) {
    for (; table->name; table++)
        if (strlen(table->name) == length && ngx_strncmp(table->name, name, length) == 0)
            return table;
    return NULL;
}

/* given has a bit for each row of the table that has been read. */
static bool read_word(ngx_conf_t *cf, ngx_uint_t index, const ngx_patterns_parameter *table,
                      void *target, uint64_t *given) {
    const ngx_str_t word = ((ngx_str_t *)cf->args->elts)[index];
    const size_t length = strspn((const char *)word.data, "abcdefghijklmnopqrstuvwxyz_");
    if (word.data[length] != '=') {
        ngx_patterns_refuse(cf, "argument %ui is not of the form name=value", index);
        return false;
    }
    const ngx_patterns_parameter *const parameter = find(table, word.data, length);
    const uint64_t bit = parameter ? UINT64_C(1) << (parameter - table) : 0;
    const ngx_str_t value = {word.len - length - 1, word.data + length + 1};
    const char *const fault = !parameter     ? "is not a parameter"
                              : *given & bit ? "is given twice"
                              : !value.len   ? "has no value"
                                             : NULL;
    if (fault) {
        ngx_patterns_refuse(cf, "\"%*s\" %s", length, word.data, fault);
        return false;
    }
    *given |= bit;
    return parameter->read(cf, parameter, value, (char *)target + parameter->offset);
}

bool ngx_patterns_read_parameters(ngx_conf_t *cf, const ngx_patterns_parameter *table,
                                  void *target) {
    uint64_t given = 0;
    for (ngx_uint_t i = 2; i < cf->args->nelts; i++)
        if (!read_word(cf, i, table, target, &given))
            return false;
    for (size_t i = 0; table[i].name; i++)
        if (table[i].is_required && !(given >> i & 1)) {
            ngx_patterns_refuse(cf, "\"%s\" is missing", table[i].name);
            return false;
        }
    return true;
}

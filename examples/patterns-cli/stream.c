/* patterns-cli stream */
#include "command.h"
#include "keyspace.h"

static row group_row(const void *source, size_t index) {
    const pat_stream_group *const group = &((const pat_stream_info *)source)->groups[index];
    return (row){{
        text_value("group", group->name),
        number_value("consumers", group->consumers),
        number_value("pending", group->pending),
        number_value("lag", group->lag),
        flag_value("exact", group->lag_exact),
        duration_value("behind", group->lag_ms),
    }};
}

/* The library takes a missing stream for an empty one, which would read as "no lag". */
static int check_exists(pat_client *db, const char *name) {
    redisReply *reply;
    const int code = read_key(db, "EXISTS", pat_cstr(name), &reply);
    if (code != EXIT_DONE)
        return code;
    const bool exists = reply->integer > 0;
    freeReplyObject(reply);
    if (!exists)
        report_warning("nothing matched: there is no stream %s", quoted(name).text);
    return exists ? EXIT_DONE : EXIT_NO;
}

static int show_lag(pat_client *db, const request *asked) {
    const char *const name = asked->operands[0];
    pat_error err;
    pat_stream *const stream = pat_stream_new(&(pat_stream_options){.name = name}, &err);
    if (!stream)
        return report_error(&err);
    pat_stream_info info;
    int code = perform(db, pat_stream_stats(stream, &info));
    if (code == EXIT_DONE && info.length == 0 && info.group_count == 0)
        code = check_exists(db, name);
    if (code == EXIT_DONE || code == EXIT_NO) {
        report_value(number_value("length", info.length));
        report_table("groups", group_row, &info, info.group_count);
    }
    if (code == EXIT_DONE && info.group_count == 0)
        report_warning("the stream has no consumer group, so it has no lag to show");
    pat_stream_info_clear(&info);
    pat_stream_free(stream);
    return code;
}

const command stream_command = {
    .topic = "stream",
    .verb = "lag",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Show how far each group is behind a stream",
    .details = "NAME is the stream's key. Exits with 1 if there is no such stream.",
    .run = show_lag,
};

/* The replies that the engine reads for itself, in the wrong shape. */
#include "catalogue.h"
#include "heap.h"
#include "mutate.h"

#include "engine/routing/sentinel_link.h"
#include "engine/routing/slot_map.h"
#include "support/app_loop.h"

static server *own;
static proxy *wire;
static dice d;

static void setup(void) {
    own = server_start(NULL);
    wire = proxy_start(own);
    d.random = rng_new(0);
}

static void teardown(void) {
    app_close();
    proxy_free(wire);
    server_free(own);
    EXPECT_INT(heap_blocks(), 0);
}

FIXTURE(setup, teardown)

static redisReply *reply_of_lua(const char *value) {
    return server_command(own, "EVAL %s 0", text("return %s", value));
}

static redisReply *distorted(const redisReply *right) {
    redisReply *wrong = reply_copy(right);
    for (size_t changes = 1 + roll(&d, 2); changes > 0; changes--)
        reply_mutate(&d, &wrong);
    return wrong;
}

static const pat__address source = {.host = "127.0.0.1", .port = 1};

static bool read_slot_map(const redisReply *reply, pat_error *err) {
    pat__slot_map *const map = pat__slot_map_parse(reply, &source, err);
    const bool is_read = map;
    for (size_t slot = 0; is_read && slot < PAT__SLOTS; slot += 97)
        EXPECT_BETWEEN(map->owners[slot], 0, map->count);
    heap_free(map);
    return is_read;
}

static bool read_primary(const redisReply *reply, pat_error *err) {
    pat__address primary;
    return pat__sentinel_read_address(reply, &source, S("main"), &primary, err);
}

static bool read_redirect(const redisReply *reply, pat_error *err) {
    pat__redirect target;
    if (reply->type != REDIS_REPLY_ERROR)
        return true;
    if (!pat__redirect_parse(reply, &source, &target, err))
        return false;
    EXPECT_BETWEEN(target.slot, 0, 16383);
    return true;
}

static const struct {
    bool (*read)(const redisReply *, pat_error *);
    const char *right;
} maps[] = {{read_slot_map, "{{0, 99, {'127.0.0.1', 1, 'id', {}}}, {100, 16383, {'', 2}}}"},
            {read_primary, "{'127.0.0.1', '1'}"},
            {read_redirect, "{err = 'MOVED 99 127.0.0.1:1'}"}};

TEST(wrong_addresses_are_refused_or_learned, .rows = COUNT_OF(maps)) {
    enum { PLAYS = 1500 };
    redisReply *const right = reply_of_lua(maps[row].right);
    pat_error err;
    int refused = 0;
    EXPECT(maps[row].read(right, &err));
    for (int i = 0; i < PLAYS; i++) {
        redisReply *const wrong = distorted(right);
        if (!maps[row].read(wrong, &err)) {
            demand_well_formed(&err);
            refused++;
        }
        freeReplyObject(wrong);
    }
    EXPECT_BETWEEN(refused, 1, PLAYS - 1);
    freeReplyObject(right);
}

static void write_reply(FILE *to, const redisReply *reply) {
    if (reply->type == REDIS_REPLY_NIL) {
        (void)fprintf(to, "$-1\r\n");
    } else if (reply->type == REDIS_REPLY_INTEGER) {
        (void)fprintf(to, ":%lld\r\n", reply->integer);
    } else if (reply->type == REDIS_REPLY_STRING) {
        (void)fprintf(to, "$%zu\r\n", reply->len);
        (void)fwrite(reply->str, 1, reply->len, to);
        (void)fprintf(to, "\r\n");
    } else if (reply->str) {
        (void)fprintf(to, "%c%.*s\r\n", reply->type == REDIS_REPLY_ERROR ? '-' : '+',
                      (int)strcspn(reply->str, "\r\n"), reply->str);
    } else {
        (void)fprintf(to, "*%zu\r\n", reply->elements);
        for (size_t i = 0; i < reply->elements; i++)
            write_reply(to, reply->element[i]);
    }
}

static bool over;

static void on_outcome(const pat_error *outcome, void *arg) {
    (void)arg;
    demand_well_formed(outcome);
    over = true;
}

static void ping(void) {
    EXPECT(pat_start(app_client, pat_ping(), on_outcome, NULL));
}

static void write_durably(void) {
    const pat_str set[] = {S("SET"), S("key"), S("value")};
    const pat_durability durability = {.replicas = 1, .wait_ms = 1};
    const pat_op op = pat_durable(pat_command(PAT_WRITES, set, 3, NULL), &durability);
    EXPECT(pat_start(app_client, op, on_outcome, NULL));
}

static void on_message(pat_subscriber *subscriber, const pat_message *message, void *arg) {
    (void)subscriber, (void)arg;
    EXPECT(!message->channel.ptr[message->channel.len] &&
           !message->payload.ptr[message->payload.len]);
}

static void on_subscribed(pat_subscriber *subscriber, const pat_subscription *it, void *arg) {
    (void)subscriber, (void)it, (void)arg;
    over = true;
}

static void subscribe(void) {
    pat_pubsub *const bus = MUST_MAKE(pat_pubsub_new, NULL);
    const pat_subscriber_options options = {.channels = &S("news"),
                                            .channel_count = 1,
                                            .on_message = on_message,
                                            .on_subscribed = on_subscribed,
                                            .on_error = on_outcome};
    MUST_MAKE(pat_subscriber_start, app_client, bus, &options);
    pat_pubsub_free(bus);
}

static const struct {
    void (*start)(void);
    const char *command;
    int skip;
    const char *before; /* Goes unchanged in front of the wrong reply. */
    const char *right;  /* NULL: the server's. */
} exchanges[] = {{ping, "HELLO", 0, "", NULL},
                 {write_durably, "WAIT", 1, "", "1"},
                 {subscribe, "SUBSCRIBE", 0, "", "{'subscribe', 'news', 1}"},
                 {subscribe, "SUBSCRIBE", 0, "*3\r\n$9\r\nsubscribe\r\n$4\r\nnews\r\n:1\r\n",
                  "{'message', 'news', 'hello'}"}};

TEST(wrong_answers_end_in_an_outcome, .rows = COUNT_OF(exchanges)) {
    enum { PLAYS = 60 };
    const char *const command = exchanges[row].command, *const lua = exchanges[row].right;
    redisReply *const right = lua ? reply_of_lua(lua) : server_command(own, command);
    char *played[PLAYS];
    for (int i = 0; i < PLAYS; i++) {
        size_t length;
        FILE *const bytes = open_memstream(&played[i], &length);
        redisReply *const wrong = distorted(right);
        (void)fputs(exchanges[row].before, bytes);
        write_reply(bytes, wrong);
        (void)fclose(bytes);
        freeReplyObject(wrong);
        proxy_inject(wire, (proxy_fault){REPLACE_REPLY, command, exchanges[row].skip,
                                         .bytes = {played[i], length}});
        over = false;
        app_open((pat_client_options){.url = proxy_url(wire)});
        exchanges[row].start();
        APP_UNTIL(over);
        app_close();
    }
    EXPECT_INT(proxy_count(wire).faults, PLAYS);
    for (int i = 0; i < PLAYS; i++)
        free(played[i]);
    freeReplyObject(right);
}

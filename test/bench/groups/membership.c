/* Two sets of a million members, half of them in common. */
#include "bench/bench.h"

#include <inttypes.h>
#include <stdio.h>

enum { MEMBERS = 1000000, BATCH = 1000, CEILING_MS = 10 };

static void fill(pat_client *client, pat_set set, size_t first, size_t count) {
    static char texts[BATCH][32];
    pat_str members[BATCH];
    for (size_t done = 0; done < count; done += BATCH) {
        for (size_t i = 0; i < BATCH; i++) {
            (void)snprintf(texts[i], sizeof texts[i], "user:%07zu", first + done + i);
            members[i] = pat_cstr(texts[i]);
        }
        bench_run(client, membership_add(set.family, set.subject, members, BATCH, NULL));
    }
}

static void measure(const char *name, pat_client *client, pat_op op, const int64_t *size,
                    size_t wanted) {
    bench_slowest_command(name, client, op, CEILING_MS);
    if (*size != (int64_t)wanted)
        fatal("%s has %" PRId64 " members, not %zu", name, *size, wanted);
}

BENCH_GROUP(membership) {
    pat_error err;
    pat_membership *family = pat_membership_new(&(pat_membership_options){.name = "bench"}, &err);
    if (!family)
        fatal("%s", err.message);
    pat_client *client = bench_client_new();
    const pat_set sets[] = {{family, pat_cstr("a"), 0}, {family, pat_cstr("b"), 0}},
                  into = {family, pat_cstr("result"), 0};
    const size_t each = bench_scaled(MEMBERS), common = each / 2, all = 2 * each - common;
    const int64_t before = server_info(bench_server(), "used_memory");
    fill(client, sets[0], 0, each);
    fill(client, sets[1], each - common, each);
    bench_figure("a member",
                 (double)(server_info(bench_server(), "used_memory") - before) / (double)(2 * each),
                 "bytes", 0);

    int64_t size;
    measure("counted intersection", client, membership_count_intersection(sets, 2, &size), &size,
            common);
    measure("counted union", client, membership_count_union(sets, 2, &size), &size, all);
    measure("stored union", client, membership_store_union(into, sets, 2, 0, &size), &size, all);
    measure("stored intersection, replacing the union", client,
            membership_store_intersection(into, sets, 2, 0, &size), &size, common);
    pat_client_free(client);
    pat_membership_free(family);
}

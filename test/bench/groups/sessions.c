/* Touching sessions of four fields, against HGETALL and EXPIRE. */
#include "bench/cases/sessions.h"

enum { SESSIONS = 10000, IN_FLIGHT = 256 };

BENCH_GROUP(sessions) {
    session_case all = session_case_new(SESSIONS);
    const bench_case loads = session_loads(&all), touches = session_touches(&all);
    bench_figure("server memory per session and user",
                 bench_bytes_per_item(bench_on_loop(IN_FLIGHT, loads.library, &all), SESSIONS),
                 "bytes", 0);

    /* Each side gets a database to itself. In a shared one, the keys that were stored last head the
     * server's hash chains, and the other side pays for walking past them. */
    server common = *bench_server();
    bench_deployment second = {bench_client_options(), (server *const[]){&common}, 1};
    second.options.url = text("%s/1", common.url);
    bench_side library = bench_on_loop(IN_FLIGHT, touches.library, &all);
    library.deployment = &second;
    server_do(&common, "SWAPDB 0 1");
    bench_repeat(bench_pipelined(IN_FLIGHT, loads.by_hand, &all), SESSIONS);

    const int64_t scripts = server_calls(bench_server(), "evalsha");
    bench_compare((bench_comparison){
        .name = "touch, 256 in flight, against HGETALL and EXPIRE",
        .baseline = bench_pipelined(IN_FLIGHT, touches.by_hand, &all),
        .contender = library,
        .floor = 1,
    });
    const int64_t writes = server_calls(bench_server(), "evalsha") - scripts;
    bench_figure("touches that wrote",
                 100.0 * (double)writes / (double)server_calls(bench_server(), "pttl"), "%", 1);
    bench_compare_peer(
        "connect-redis",
        (bench_comparison){.name = "touch", .contender = library, .floor = 1.5, .aim = 2.5});
    session_case_free(&all);
}

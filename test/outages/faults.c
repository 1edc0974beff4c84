#include "faults.h"

#include "rig.h"

#include <sys/stat.h>

void set_frozen(bool on) {
    (on ? server_pause : server_resume)(primary);
}

void set_down(bool on) {
    (on ? server_kill : server_restart)(primary);
}

void set_unreachable(bool on) {
    proxy_blackhole(wire, on);
}

static bool refuses_reads(void) {
    redisReply *reply = server_command(primary, "GET key");
    const bool refuses = reply->type == REDIS_REPLY_ERROR;
    freeReplyObject(reply);
    return refuses;
}

/* Sends a command that keeps the server from serving, until remedy ends it. */
static void set_occupied(bool on, const char *command, const char *remedy) {
    static redisContext *culprit;
    int written;
    if (on) {
        culprit = server_connect(primary);
        EXPECT(redisAppendCommand(culprit, command, "while true do end") == REDIS_OK);
        EXPECT(redisBufferWrite(culprit, &written) == REDIS_OK);
    } else {
        server_do(primary, remedy);
        redisFree(culprit);
    }
    WAIT_UNTIL(refuses_reads() == on);
}

void set_busy(bool on) {
    if (on)
        server_do(primary, "CONFIG SET busy-reply-threshold 10");
    set_occupied(on, "EVAL %s 0", "SCRIPT KILL");
}

/* It takes 5 ms for each key, and answers its clients after each. */
void set_loading(bool on) {
    if (on) {
        server_do(primary, "CONFIG SET rdbcompression no key-load-delay 5000 "
                           "loading-process-events-interval-bytes 1024");
        server_do(primary, "DEBUG POPULATE 4000 filler 1024");
    }
    set_occupied(on, "DEBUG RELOAD", "CONFIG SET key-load-delay 0");
}

void set_misdirected(bool on) {
    server *dead_end = on ? deployment_add(servers, NULL) : NULL;
    if (on)
        server_pause(dead_end);
    proxy_retarget(wire, on ? dead_end : primary);
    if (on)
        proxy_silence(wire);
}

void set_replica(bool on) {
    if (on)
        server_do(primary, "REPLICAOF 127.0.0.1 %d", port_reserve().number);
    else
        server_do(primary, "REPLICAOF NO ONE");
}

void set_short_of_replicas(bool on) {
    server_do(primary, "CONFIG SET min-replicas-to-write %d", on ? 5 : 0);
}

void set_short_of_replicas_without_eval(bool on) {
    server_do(primary, "ACL SETUSER default -eval -eval_ro");
    set_short_of_replicas(on);
}

void set_cluster_down(bool on) {
    const int unused_slot = CLUSTER_SLOTS - 2;
    server_do(primary, "CONFIG SET cluster-allow-reads-when-down yes");
    server_do(primary, "CLUSTER %s %d", on ? "DELSLOTS" : "ADDSLOTS", unused_slot);
    WAIT_UNTIL(strstr(server_text(primary, "CLUSTER INFO"), on ? "state:fail" : "state:ok"));
}

void set_writes_paused(bool on) {
    server_do(primary, on ? "CLIENT PAUSE 600000 WRITE" : "CLIENT UNPAUSE");
}

/* A snapshot cannot be renamed onto a directory. */
void set_disk_failing(bool on) {
    server_do(primary, "CONFIG SET save %s", on ? "3600 1000000" : "");
    if (!on)
        return;
    EXPECT_INT(mkdir(text("%s/dump.rdb", primary->dir), 0700), 0);
    server_do(primary, "BGSAVE");
    WAIT_UNTIL(strstr(server_text(primary, "INFO persistence"), "rdb_last_bgsave_status:err"));
}

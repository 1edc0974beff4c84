/* What a new connection asks before it takes work: AUTH, HELLO and SELECT. Commands wait for the
 * answer, because a frozen server still accepts connections, and a write that was sent to it would
 * be in doubt. */
#ifndef PAT__HANDSHAKE_H
#define PAT__HANDSHAKE_H

#include "core/reply.h"
#include "engine/net/config.h"

typedef enum {
    PAT__TO_SERVER,
    PAT__TO_CHECKED_SERVER, /* It also checks that the server can run our scripts. */
    PAT__TO_SENTINEL
} pat__peer_kind;

/* What HELLO says. It tells this even to users who may not run INFO. */
typedef struct {
    bool in_cluster, is_primary, has_setinfo;
    int64_t client_id;
} pat__server_info;

typedef struct {
    pat__peer_kind peer;
    bool needs_primary;
    unsigned pending; /* A bit for each reply that is still to come. 0 when it is complete. */
    pat__server_info server;
} pat__handshake;

/* Appends the commands to out. Returns false if memory is out. */
bool pat__handshake_write(pat__handshake *handshake, const pat__config *config,
                          const pat__credentials *user, pat__buffer *out);

/* After the handshake: appends the commands that name the connection in CLIENT LIST, and returns
 * how many. Their replies do not matter. */
unsigned pat__write_client_info(const pat__handshake *handshake, const pat__config *config,
                                pat__buffer *out);

/* Says why new credentials were refused, without quoting error, which may be NULL. */
void pat__describe_auth_error(const redisReply *error, pat_error *err);

/* Reads the next reply. Returns false, and sets err, if the connection cannot be used. */
bool pat__handshake_read(pat__handshake *handshake, const redisReply *reply, pat_error *err);

/* Whether a reply to HELLO says that the server is a replica. */
bool pat__hello_says_replica(const redisReply *hello);

#endif

/* Pub/sub connections: one for each server that has channels. */
#ifndef PAT__PUBSUB_CONNECTION_H
#define PAT__PUBSUB_CONNECTION_H

#include "engine/pubsub/channel_state.h"

/* Subscribes on the connection to address, which is opened if need be. While that connection waits
 * to authenticate again, the channel stays unassigned. Returns false if memory is out. */
bool pat__pubsub_subscribe(pat__channel *channel, const pat__address *address);

/* Unsubscribes an active channel that has left the table, and takes ownership of it. */
void pat__pubsub_unsubscribe(pat__channel *channel);

/* Makes sure that the connection is never quiet for longer than this without being pinged. */
void pat__pubsub_set_heartbeat(pat__pubsub_connection *self, int64_t heartbeat_ms);

/* Writes on each connection, and closes those that have no channels. */
void pat__pubsub_flush(pat__channels *channels);
void pat__pubsub_close(pat__channels *channels);

/* arg is the pat__channels. */
pat__node_observer_fn pat__pubsub_on_node_event;

#endif

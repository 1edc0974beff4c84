/* The event loops that host the client. Each watches one descriptor, and knows nothing else. */
#ifndef EMBEDDED_LOOPS_H
#define EMBEDDED_LOOPS_H

typedef struct {
    void (*open)(int fd, void (*on_readable)(void));
    void (*unwatch)(void);
    void (*run_once)(int most_ms);
    void (*close)(void);
} event_loop;

enum { EPOLL_LEVEL, EPOLL_EDGE, LIBEVENT, GLIB, LOOPS };

extern const event_loop event_loops[LOOPS];

#endif

#include "services/private_loop.h"

#include "core/error.h"
#include "engine/runners/client.h"
#include "engine/runners/loop.h"

bool pat__private_loop_open(pat__private_loop *self, pat_client *const *clients, size_t count,
                            uv_async_cb on_wakeup, pat_error *err) {
    self->engine_count = 0;
    if (!pat__loop_open(&self->loop, &self->wakeup, on_wakeup, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        pat__resources *const resources = pat__client_resources(clients[i], NULL);
        pat__engine *const engine = resources ? pat__engine_new(&self->loop, resources) : NULL;
        if (!engine) {
            pat__private_loop_close(self);
            return pat__out_of_memory(err);
        }
        self->engines[self->engine_count++] = engine;
    }
    return true;
}

void pat__private_loop_close_engines(pat__private_loop *self) {
    while (self->engine_count > 0)
        pat_async_close(self->engines[--self->engine_count], NULL, NULL);
}

void pat__private_loop_close(pat__private_loop *self) {
    pat__private_loop_close_engines(self);
    pat__loop_close(&self->loop, &self->wakeup);
}

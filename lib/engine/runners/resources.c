#include "engine/runners/resources.h"

#include <stdlib.h>

pat__resources *pat__resources_new(pat__config *config, pat__resources *inherited) {
    pat__resources *const resources = malloc(sizeof *resources);
    if (!resources)
        return NULL;
    atomic_init(&resources->references, 1);
    resources->config = pat__config_retain(config);
    pat__monitor_init(&resources->monitor, config->on_event, config->event_arg);
    pat__secrets_init(&resources->secrets, config, inherited ? &inherited->secrets : NULL);
    pat__view_init(&resources->view, inherited ? &inherited->view : NULL);
    return resources;
}

pat__resources *pat__resources_retain(pat__resources *resources) {
    resources->references++;
    return resources;
}

void pat__resources_release(pat__resources *resources) {
    if (!resources || --resources->references > 0)
        return;
    pat__view_destroy(&resources->view);
    pat__secrets_destroy(&resources->secrets);
    pat__monitor_destroy(&resources->monitor);
    pat__config_release(resources->config);
    free(resources);
}

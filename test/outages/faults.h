/* Ways to break the rig's primary. Each begins or ends its fault, and returns once that is so. */
#ifndef OUTAGES_FAULTS_H
#define OUTAGES_FAULTS_H

#include <stdbool.h>

/* It serves nothing. */
void set_frozen(bool on);
void set_down(bool on);
void set_busy(bool on);
void set_loading(bool on);

/* These need the proxy. The connections that the second has caught hang for good. */
void set_unreachable(bool on);
void set_misdirected(bool on);

/* It serves only reads. */
void set_replica(bool on);
void set_short_of_replicas(bool on);
void set_short_of_replicas_without_eval(bool on); /* And the user may not run EVAL. */
void set_cluster_down(bool on);
void set_writes_paused(bool on);
void set_disk_failing(bool on);

#endif

/* Turning one server's settings into findings. */
#ifndef PAT__FINDINGS_H
#define PAT__FINDINGS_H

#include "patterns/health.h"

enum { PAT__MAX_FINDINGS = 16 };

/* Writes up to PAT__MAX_FINDINGS findings, whose texts are static, and returns how many. */
size_t pat__health_evaluate(const pat_server_health *server, bool saving_fails, unsigned uses,
                            pat_finding *findings);

#endif

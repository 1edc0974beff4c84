/* routes - the backend's pages. Their argument is the app_state. */
#ifndef WEBAPP_ROUTES_H
#define WEBAPP_ROUTES_H

#include "http.h"

extern const http_route routes[];

#endif

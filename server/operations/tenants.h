#pragma once

#include "server/streams/stream.h"

bool serve_tenant_create(Stream *stream, Db *db, Error *error);
bool serve_tenant_set(Stream *stream, Db *db, Error *error);
bool serve_tenant_list(Stream *stream, Db *db, Error *error);
bool serve_tenant_delete(Stream *stream, Db *db, Error *error);

/* Refuses a name that no tenant has. */
MUST_CHECK bool tenant_require(Stream *stream, Db *db, const char *name, Tenant *tenant,
                               Error *error);

/* As tenant_erase_some, and also from memory. The request erases one batch, and upkeep the rest. */
MUST_CHECK bool tenant_erase_batch(const Service *service, Db *db, TenantId tenant, Error *error);

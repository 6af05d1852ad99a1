/* Keeps a state directory from being served with a store that it does not belong to, which would
 * lose customers or bring erased ones back. */
#pragma once

#include "server/runtime/config.h"

/* Before opening the store. */
MUST_CHECK bool binding_check(const Config *config, Error *error);

/* Before setting up an empty store. Fails if there are signs of an earlier one, which would then be
 * lost without a word, unless the operator has asked to start afresh. */
MUST_CHECK bool binding_allow_set_up(const Config *config, Error *error);

/* Once the store is open. */
MUST_CHECK bool binding_record(const Config *config, Error *error);

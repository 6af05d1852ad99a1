#pragma once

#include "client/cli/session.h"

void models_print(const Timbre__V1__Status *status, bool json);

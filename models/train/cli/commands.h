/* The commands of timbre-model, each in its own file. */
#pragma once

#include "common/console/command.h"

extern const Command train_command;
extern const Command add_network_command;
extern const Command score_command;
extern const Command calibrate_command;
extern const Command eval_command;
extern const Command select_features_command;
extern const Command info_command;

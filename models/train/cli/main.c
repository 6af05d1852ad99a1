#include <cblas.h>

#include "models/train/cli/commands.h"

static const Command *const COMMANDS[] = {
    &train_command,           &calibrate_command, &score_command, &eval_command,
    &select_features_command, &info_command,      NULL,
};

static const Program PROGRAM = {
    .name = "timbre-model",
    .summary = "Train, calibrate and measure Timbre's speaker models",
    .commands = COMMANDS,
};

int main(int argc, char **argv)
{
    /* Work is shared out above BLAS, so that results do not depend on the thread count. */
    openblas_set_num_threads(1);
    return program_main(&PROGRAM, argc, argv, NULL);
}

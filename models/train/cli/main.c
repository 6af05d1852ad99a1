#include <cblas.h>
#include <sched.h>

#include "models/train/cli/commands.h"

static const Command *const COMMANDS[] = {
    &add_network_command, &train_command,           &calibrate_command, &score_command,
    &eval_command,        &select_features_command, &info_command,      NULL,
};

static const Program PROGRAM = {
    .name = "timbre-model",
    .summary = "Train, calibrate and measure Timbre's speaker models",
    .commands = COMMANDS,
};

static cpu_set_t cores;

/* As it loads, OpenBLAS starts a thread for each further core. Under a memory limit these retry
 * their allocations for ever, and exit waits for them. So it is shown one core until main. */
static void hide_cores(void)
{
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        sched_setaffinity(0, sizeof one, &one);
}

__attribute__((used, section(".preinit_array"))) static void (*before_libraries)(void) = hide_cores;

int main(int argc, char **argv)
{
    sched_setaffinity(0, sizeof cores, &cores);
    /* Work is shared out above BLAS, so that results do not depend on the thread count. */
    openblas_set_num_threads(1);
    return program_main(&PROGRAM, argc, argv, NULL);
}

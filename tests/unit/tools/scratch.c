#include "tests/unit/tools/scratch.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int scratch_enter(void **state)
{
    char *folder = *state = strdup("/tmp/timbre-test-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_node(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int scratch_leave(void **state)
{
    const int failed = chdir("/") || nftw(*state, remove_node, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

void scratch_write(const char *path, const char *text)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    require(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

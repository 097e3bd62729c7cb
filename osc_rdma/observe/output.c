#include "observe/output.h"

#include <errno.h>

#include "host/job.h"
#include "host/log.h"

FILE *rx_output_open(const char *pattern, const char *mode)
{
    char path[PATH_MAX];
    const char *mark = strstr(pattern, "%r");
    int length = mark ? snprintf(path, sizeof path, "%.*s%u%s", (int)(mark - pattern), pattern,
                                 rx_ompi_process(), mark + 2)
                      : snprintf(path, sizeof path, "%s", pattern);
    errno = ENAMETOOLONG;
    FILE *file = length < (int)sizeof path ? fopen(path, mode) : NULL;
    if (!file)
        rx_say("cannot write %.200s (%s). Name a file in a folder that this host can write to.",
               path, strerror(errno));
    return file;
}

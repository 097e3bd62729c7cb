/* Where the installation lies now, which is not where configure put it if it is staged or moved. */
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec.h"

#define PLUGIN_FILE "mca_osc_" RDMAX_COMPONENT ".so"

/* Without /proc, the configured folder has to do. */
const char *own_folder(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        return RDMAX_BINDIR;
    *strrchr(path, '/') = '\0';
    return path;
}

/* Moves *path to the start of its next name, and gives that name's length. */
static size_t next_name(const char **path)
{
    *path += strspn(*path, "/");
    return strcspn(*path, "/");
}

/* Goes from `start` the way that leads from `from` to `to`. */
static char *walk(const char *start, const char *from, const char *to)
{
    size_t length;
    while ((length = next_name(&from)) && length == next_name(&to) && !strncmp(from, to, length)) {
        from += length;
        to += length;
    }
    for (; (length = next_name(&from)); from += length)
        start = format("%s/..", start);
    return format("%s/%s", start, to);
}

static bool has_plugin(const char *folder)
{
    return access(format("%s/%s", folder, PLUGIN_FILE), R_OK) == 0;
}

const char *plugin_folder(void)
{
    if (RDMAX_PLUGINS == 0)
        return "";
    const char *beside = walk(own_folder(), RDMAX_BINDIR, RDMAX_PLUGINDIR);
    if (has_plugin(beside))
        return beside;
    if (has_plugin(RDMAX_PLUGINDIR))
        return RDMAX_PLUGINDIR;
    char host[HOST_NAME_MAX + 1] = "";
    (void)gethostname(host, sizeof host - 1);
    quit(EXIT_OWN_FAILURE, "%s is missing from %s on host %s. Install rdmax on every host.",
         PLUGIN_FILE, beside, host);
}

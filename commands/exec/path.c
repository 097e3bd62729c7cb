/* The component path: our folder, then the user's, then Open MPI's own. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <opal_config.h>

#include <opal/mca/base/base.h>
#include <opal/runtime/opal.h>

#include "exec.h"

/* Each is a list of folders. */
typedef struct {
    char *from_files, *system, *user;
    char *osc; /* but for this parameter's value */
} host_paths;

static void send_text(int channel, const char *text)
{
    if (dprintf(channel, "%s%c", text ? text : "", '\0') < 0)
        _exit(1);
}

/* Open MPI reads its own parameter files, as it would with no path in the environment. A child
 * does it, since that also changes signal handlers and limits, and may print. */
static _Noreturn void read_parameter_files(int channel)
{
    channel = fcntl(channel, F_DUPFD, STDERR_FILENO + 1);
    int null = open("/dev/null", O_WRONLY);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    unsetenv(PATH_VARIABLE);
    /* The mpirun of 5.0 sets these to keep the ranks from reading the files again. */
    unsetenv("OPAL_SYS_PARAMS_GIVEN");
    unsetenv("OPAL_USER_PARAMS_GIVEN");
    if (opal_init_util(NULL, NULL) != 0)
        _exit(1);
    send_text(channel, mca_base_component_path);
    send_text(channel, mca_base_system_default_path);
    send_text(channel, mca_base_user_default_path);
    static char *osc;
    mca_base_var_register("ompi", "osc", NULL, NULL, "", MCA_BASE_VAR_TYPE_STRING, NULL, 0, 0,
                          OPAL_INFO_LVL_1, MCA_BASE_VAR_SCOPE_READONLY, (void *)&osc);
    send_text(channel, osc);
    _exit(0);
}

static char *receive_text(FILE *channel)
{
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', channel) <= 0)
        quit(EXIT_OWN_FAILURE, "Open MPI could not read its parameters. ompi_info may say why.");
    return text;
}

static host_paths ask_open_mpi(void)
{
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0)
        read_parameter_files(ends[1]);
    FILE *channel = child > 0 ? fdopen(ends[0], "r") : NULL;
    if (!channel)
        quit(EXIT_OWN_FAILURE, "cannot start a process: %s", strerror(errno));
    close(ends[1]);
    host_paths paths;
    paths.from_files = receive_text(channel);
    paths.system = receive_text(channel);
    paths.user = receive_text(channel);
    paths.osc = receive_text(channel);
    (void)fclose(channel);
    waitpid(child, NULL, 0);
    return paths;
}

/* Open MPI has words for its own folders. */
static const char *spell_out(const char *folder, const host_paths *host)
{
    if (!strcmp(folder, "SYS_DEFAULT") || !strcmp(folder, "SYSTEM_DEFAULT"))
        return host->system;
    if (!strcmp(folder, "USR_DEFAULT") || !strcmp(folder, "USER_DEFAULT"))
        return host->user;
    return folder;
}

/* `path` has a colon before and after each folder. Those that do not exist are left out: Open MPI
 * 4.1 searches no further than the first of them, and 5.0 warns. */
static char *append(char *path, const char *list, const host_paths *host)
{
    char *rest = format("%s", list ? list : "");
    for (char *word; (word = strsep(&rest, ":"));) {
        char *folder = realpath(spell_out(word, host), NULL);
        if (folder && !strstr(path, format(":%s:", folder)))
            path = format("%s%s:", path, folder);
    }
    return path;
}

static bool is_same_folder(const char *one, const char *other)
{
    char first[PATH_MAX], second[PATH_MAX];
    return realpath(one, first) && realpath(other, second) && !strcmp(first, second);
}

/* The parameter lists the components to use or, after a caret, those to leave out. The plug-in
 * cannot say that it is not loaded, so the job's first process does. */
static void warn_if_left_out(const char *list)
{
    const char *rank = getenv("PMIX_RANK");
    bool inclusive = *list && *list != '^';
    bool listed = strstr(format(",%s,", list + (*list == '^')), "," RDMAX_COMPONENT ",");
    if (listed != inclusive && (!rank || !strcmp(rank, "0")))
        (void)fprintf(stderr,
                      "rdmax-exec: the parameter osc is \"%s\", which leaves rdmax out. Change it, "
                      "or pass --mca osc " RDMAX_COMPONENT ".\n",
                      list);
}

const char *component_path(const char *plugins)
{
    if (strchr(plugins, ':'))
        quit(EXIT_OWN_FAILURE, "Open MPI cannot search %s, since it has a colon.", plugins);
    host_paths host = ask_open_mpi();
    warn_if_left_out(host.osc);
    /* Debian 13's mpirun puts PMIx's folder in the variable unless the user has set it, so the
     * files count even if it is set. What mpirun's own host has in them arrives under PMIx's name.
     * Installed among Open MPI's own plug-ins, we must not bring those ahead of the user's. */
    const char *lists[] = {is_same_folder(plugins, host.system) ? NULL : plugins,
                           getenv(PATH_VARIABLE),
                           getenv("PMIX_MCA_mca_base_component_path"),
                           host.from_files,
                           host.system,
                           host.user};
    char *path = format(":");
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        path = append(path, lists[i], &host);
    path[strlen(path) - 1] = '\0';
    return path + 1;
}

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec.h"

static const char help[] =
    "Usage: mpirun [MPIRUN OPTION...] rdmax-exec [--] PROGRAM [ARG...]\n"
    "Runs PROGRAM with the installed rdmax on Open MPI's component path, followed by\n"
    "your own path and Open MPI's folders.\n"
    "\n"
    "  --help      print this text\n"
    "  --version   print the version\n"
    "\n"
    "The exit status is PROGRAM's, or 125 if rdmax-exec failed, 126 if PROGRAM could not\n"
    "be run, and 127 if it was not found. To test an installation:\n"
    "  mpirun -n 4 rdmax-exec rdmax-check\n";

/* Like mpirun, it looks in the current folder after PATH. Its own folder comes last, for
 * rdmax-check: a prefix is seldom on the PATH of other hosts. */
static _Noreturn void run(char **command)
{
    execvp(command[0], command);
    int error = errno;
    const char *folders[] = {".", own_folder()};
    for (size_t i = 0; i < 2 && *command[0] && !strchr(command[0], '/'); i++) {
        execvp(format("%s/%s", folders[i], command[0]), command);
        if (errno != ENOENT)
            error = errno;
    }
    quit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run '%s': %s", command[0],
         strerror(error));
}

int main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";
    if (!strcmp(first, "--help"))
        return fputs(help, stdout) < 0;
    if (!strcmp(first, "--version"))
        return puts("rdmax-exec " RDMAX_VERSION) < 0;
    int program = strcmp(first, "--") == 0 ? 2 : 1;
    if (program == 1 && *first == '-')
        quit(EXIT_OWN_FAILURE, "unknown option %s. Options of mpirun go before rdmax-exec.", first);
    if (program >= argc)
        quit(EXIT_OWN_FAILURE, "no program was given. See rdmax-exec --help.");

    /* MPI_Comm_spawn passes on both names. The launcher of Open MPI 5.0 may then overwrite the
     * usual one, but leaves the full one alone, which the ranks prefer. */
    const char *path = component_path(plugin_folder());
    if (setenv(PATH_VARIABLE, path, 1) != 0 || setenv(FULL_PATH_VARIABLE, path, 1) != 0)
        quit(EXIT_OWN_FAILURE, "cannot set " PATH_VARIABLE ": %s", strerror(errno));
    run(argv + program);
}

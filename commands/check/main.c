#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

static const char help[] =
    "Usage: mpirun [MPIRUN OPTION...] [rdmax-exec] rdmax-check [--time SECONDS]\n"
    "Tests rdmax as a program would meet it. It tries each flavour of window, checks the\n"
    "data, and prints the routes between ranks, their latencies, advice and a verdict.\n"
    "Give it two or more ranks on each of two or more hosts.\n"
    "\n"
    "  --time SECONDS   fail if one flavour takes longer (default: 60)\n"
    "  --help           print this text\n"
    "  --version        print the version\n"
    "\n"
    "The exit status is 0 if the verdict is ok, 1 if it is FAILED, and 2 for a wrong option.\n";

static _Noreturn void refuse(const char *fault, const char *word)
{
    (void)fprintf(stderr, "rdmax-check: %s '%s'. See rdmax-check --help.\n", fault, word);
    exit(EXIT_USAGE);
}

static unsigned read_seconds(const char *text)
{
    char *end;
    long seconds = strtol(text, &end, 10);
    if (*end || seconds < 1 || seconds > INT_MAX)
        refuse("--time needs a whole number of seconds above 0, not", text);
    return (unsigned)seconds;
}

static void read_options(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "--help"))
            exit(fputs(help, stdout) < 0);
        if (!strcmp(argv[i], "--version"))
            exit(puts("rdmax-check " RDMAX_VERSION) < 0);
        if (strcmp(argv[i], "--time") != 0)
            refuse("unknown option", argv[i]);
        time_limit = read_seconds(++i < argc ? argv[i] : "");
    }
}

static void introduce(int hosts)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    say("rdmax-check " RDMAX_VERSION ": %d rank%s on %d host%s, %.*s\n", world_size,
        world_size == 1 ? "" : "s", hosts, hosts == 1 ? "" : "s", (int)strcspn(library, ","),
        library);
}

static bool check(const team *world, const team *host)
{
    if (!component_is_ready())
        return false;
    findings found = {0};
    print_heading();
    for (flavour which = 0; which < FLAVOUR_COUNT; which++)
        try_flavour(which, which == SHARED ? host : world, &found);
    return give_verdict(&found, host);
}

int main(int argc, char **argv)
{
    team world, host;
    int provided;
    read_options(argc, argv);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);

    begin_stage("exchanging ", "ordinary messages");
    introduce(form_teams(&world, &host));
    bool passed = check(&world, &host);
    alarm(0);

    MPI_Comm_free(&host.comm);
    MPI_T_finalize();
    MPI_Finalize();
    return passed ? EXIT_SUCCESS : EXIT_FAILED;
}

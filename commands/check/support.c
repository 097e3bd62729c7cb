/* What all parts of the self-test use: output, memory and the time limit. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

int world_rank, world_size;
unsigned time_limit = 60;

static char last_words[512];

void say(const char *pattern, ...)
{
    if (world_rank != 0)
        return;
    va_list arguments;
    va_start(arguments, pattern);
    (void)vprintf(pattern, arguments);
    va_end(arguments);
}

void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (memory)
        return memory;
    printf("verdict: FAILED: rank %d is out of memory\n", world_rank);
    exit(EXIT_FAILED);
}

bool on_any_rank(bool mine)
{
    int any = mine;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return any;
}

static void on_time_limit(int signal_number)
{
    (void)signal_number;
    ssize_t written = write(STDOUT_FILENO, last_words, strlen(last_words));
    (void)written;
    _exit(EXIT_FAILED);
}

/* Rank 0 speaks for all, and the others only if it has not ended the job. */
void begin_stage(const char *doing, const char *what)
{
    alarm(0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_time_limit}, NULL);
    (void)snprintf(last_words, sizeof last_words,
                   "advice: Look for a firewall or a stray interface between the hosts\n"
                   "        (btl_tcp_if_include), and for settings that differ between ranks.\n"
                   "        On a busy machine, raise --time.\n"
                   "verdict: FAILED: no answer in %u s while %s%s\n",
                   time_limit, doing, what);
    alarm(time_limit + (world_rank == 0 ? 0 : 10));
}

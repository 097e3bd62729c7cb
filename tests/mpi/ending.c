/* Jobs that must end badly. The scripts of the same names judge how they end. */
#include "support/flags.h"
#include "support/scenario.h"
#include "support/usage.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void announce(const char *event)
{
    puts(event);
    fflush(stdout);
}

static void fatal_message(enum flavour flavour)
{
    char bytes[56] = {0};
    struct window *w = window_make(flavour, 7331);
    MPI_Win_lock_all(0, w->win);
    if (w->rank == 0)
        MPI_Put(bytes, sizeof bytes, MPI_BYTE, 2, 7309, sizeof bytes, MPI_BYTE, w->win);
    MPI_Win_unlock_all(w->win);
    check(w->rank != 0, "the fatal handler returned");
    window_free(w);
}

/* The request of a call that cannot wait to hear of the target's regions. */
static void unattached(enum flavour flavour)
{
    char bytes[56] = {0};
    struct window *w = window_make(flavour, 7331);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win_lock_all(0, w->win);
    if (w->rank == 0)
        MPI_Rput(bytes, sizeof bytes, MPI_BYTE, 2, 0x7309, sizeof bytes, MPI_BYTE, w->win,
                 &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check(w->rank != 0, "the fatal handler returned");
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

static void not_locked(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    if (w->rank == 0)
        MPI_Win_unlock(2, w->win);
    check(w->rank != 0, "the fatal handler returned");
    window_free(w);
}

enum {
    REQUEST_BYTES = 256 * 1024
};

static int one_round(const struct window *w, int target)
{
    static int64_t one = 1, before;
    MPI_Aint disp = word_disp(w, target, 0);
    int code = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    if (code == MPI_SUCCESS)
        code = MPI_Fetch_and_op(&one, &before, MPI_INT64_T, target, disp, MPI_SUM, w->win);
    return code == MPI_SUCCESS ? MPI_Win_unlock(target, w->win) : code;
}

/* Its only wait is Open MPI's. The get is too large for an offer. */
static int one_request(const struct window *w, int target)
{
    static char buffer[REQUEST_BYTES];
    MPI_Request request;
    int code = MPI_Rget(buffer, sizeof buffer, MPI_BYTE, target, window_disp(w, target, 0),
                        sizeof buffer, MPI_BYTE, w->win, &request);
    return code == MPI_SUCCESS ? MPI_Wait(&request, MPI_STATUS_IGNORE) : code;
}

typedef int round_function(const struct window *w, int target);

/* Rank 0 works on the last rank, which strikes after the tenth round, until it gets an error. */
static void work_until_it_fails(const struct window *w, round_function *round, void (*strike)(void))
{
    enum {
        ROUNDS,
        STRUCK
    };
    atomic_long *flags = flags_make(w->comm);
    int victim = w->ranks - 1, code = MPI_SUCCESS;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    if (w->rank == victim) {
        flag_await(&flags[ROUNDS], 10);
        flags[STRUCK] = 1;
        strike();
    }
    while (w->rank != 0)
        serve_others();
    for (; code == MPI_SUCCESS; flags[ROUNDS]++) {
        if (flags[ROUNDS] == 5)
            announce("the job is under way");
        code = round(w, victim);
    }
    check(flags[STRUCK], "error class %d came before the fault", error_class(code));
    announce("an error was returned");
}

static void die(void)
{
    raise(SIGKILL);
}

static void killed_rank(enum flavour flavour)
{
    const char *directory = getenv("OMPI_MCA_osc_rdmax_backing_directory");
    require(directory, "no backing directory is set");
    struct window *w = window_make(flavour, 65536);
    require(mappings_named(directory) > 0, "no segment lies in %s", directory);
    work_until_it_fails(w, one_round, die);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static int interface_socket(struct ifreq *request)
{
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in address;
    *request = (struct ifreq){.ifr_name = "eth0"};
    require(fd >= 0 && ioctl(fd, SIOCGIFADDR, request) == 0, "eth0 has no address");
    memcpy(&address, &request->ifr_addr, sizeof address);
    bool ours = ntohl(address.sin_addr.s_addr) >> 8 == (10 << 16 | 77 << 8);
    require(ours && access("/run/testnet/node1", F_OK) == 0, "this is not the test network");
    return fd;
}

static void take_link_down(void)
{
    struct ifreq request;
    int fd = interface_socket(&request);
    require(ioctl(fd, SIOCGIFFLAGS, &request) == 0, "cannot read eth0's state");
    request.ifr_flags &= ~IFF_UP;
    require(ioctl(fd, SIOCSIFFLAGS, &request) == 0, "cannot take eth0 down");
    close(fd);
}

/* TCP gives up after a quarter of an hour by default. These settings are the test host's own. */
static void make_tcp_impatient(void)
{
    struct ifreq request;
    close(interface_socket(&request));
    FILE *file = fopen("/proc/sys/net/ipv4/tcp_retries2", "w");
    require(file && fputs("2", file) >= 0 && fclose(file) == 0, "cannot set tcp_retries2");
}

static void cut_link(enum flavour flavour)
{
    make_tcp_impatient();
    work_until_it_fails(window_make(flavour, 8), one_round, take_link_down);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

/* Only the ranks' own connections give up early, so the launcher notices nothing until the end. */
static void cut_connections(const struct window *w, round_function *round)
{
    const int milliseconds = 2000;
    round(w, w->next);
    window_barrier(w);
    for (int fd = 0; fd < 1024; fd++)
        setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
    work_until_it_fails(w, round, take_link_down);
    make_tcp_impatient();
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static void cut_link_of_ranks(enum flavour flavour)
{
    cut_connections(window_make(flavour, 8), one_round);
}

static void cut_link_under_a_request(enum flavour flavour)
{
    struct window *w = window_make(flavour, REQUEST_BYTES);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    cut_connections(w, one_request);
}

/* Rank 1 never comes to the fence. */
static void stall(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    printf("rank %d has pid %d\n", w->rank, getpid());
    fflush(stdout);
    while (w->rank == 1)
        pause();
    MPI_Win_fence(0, w->win);
    test_die(__FILE__, __LINE__, "the fence returned");
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(fatal_message, ON_CREATED | ON_ALLOCATED | IF_NAMED),
        SCENARIO(unattached, ON_DYNAMIC | IF_NAMED),
        SCENARIO(not_locked, ON_CREATED | IF_NAMED),
        SCENARIO(stall, ON_CREATED | IF_NAMED),
        SCENARIO(killed_rank, ON_ALL | IF_NAMED),
        SCENARIO(cut_link, ON_CREATED | ON_ALLOCATED | IF_NAMED),
        SCENARIO(cut_link_of_ranks, ON_CREATED | ON_ALLOCATED | IF_NAMED),
        SCENARIO(cut_link_under_a_request, ON_CREATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}

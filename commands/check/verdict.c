/* Turns what was seen into advice, and a last line that starts with "verdict:". */
#include <string.h>

#include "check.h"

enum {
    WIDTH = 84,
    ROOM_FOR_A_RANK = 64 << 20 /* which is all that a container has by default */
};

#define UCX_ERROR "priority set inside component query failed"

static bool advised;

/* Prints a paragraph, wrapped at spaces. */
static void advise(const char *text)
{
    const char *label = "advice:";
    for (const char *line = text; *line; label = "") {
        const char *end = strlen(line) > WIDTH ? memrchr(line, ' ', WIDTH) : NULL;
        size_t length = end ? (size_t)(end - line) : strlen(line);
        say("%-7s %.*s\n", label, (int)length, line);
        line += length + (end != NULL);
    }
    advised = true;
}

static bool fail(const char *reason)
{
    say("verdict: FAILED: %s\n", reason);
    return false;
}

/* If the fault is on any rank, says where and gives true. */
static bool locate(bool here, const char *fault)
{
    int count = here, first = here ? world_rank : world_size, length;
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (!count)
        return false;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    MPI_Get_processor_name(host, &length);
    MPI_Bcast(host, sizeof host, MPI_CHAR, first, MPI_COMM_WORLD);
    say("\n%s on %d of %d ranks, first on rank %d of host %s.\n\n", fault, count, world_size, first,
        host);
    return true;
}

static void advise_on_refusal(void)
{
    advise("A line above that starts with \"rdmax:\" gives the cause. If there is none, another "
           "component was chosen: run again with --mca osc " RDMAX_COMPONENT
           ". See docs/troubleshooting.md.");
}

/* Open MPI asks every component about each window, and osc/ucx may complain when it declines. */
static void explain_ucx_error(bool printed)
{
    if (locate(printed, "osc/ucx printed \"" UCX_ERROR "\""))
        advise("That line comes from Open MPI's own osc/ucx, for each window and with or without "
               "rdmax, when UCX has no card that it wants. It is harmless. To be rid of it, pass "
               "--mca osc ^ucx, or export OMPI_MCA_osc=^ucx.");
}

/* Ranks that choose different components would hang, so each first makes a window alone. */
bool component_is_ready(void)
{
    begin_stage("looking for ", "rdmax");
    if (locate(!is_loaded() && is_filtered_out(), "The parameter osc leaves rdmax out")) {
        advise("Change it in the mpirun command, the environment or the parameter files, or pass "
               "--mca osc " RDMAX_COMPONENT ".");
        return fail("rdmax is not selected");
    }
    if (locate(!is_loaded(), "Open MPI did not load rdmax")) {
        advise("Put rdmax-exec before the program: mpirun ... rdmax-exec rdmax-check.");
        advise(
            "If it is there, install rdmax on every host, built with the mpicc of this Open MPI. "
            "See docs/troubleshooting.md.");
        return fail("rdmax is not loaded");
    }

    MPI_Win win;
    void *base;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    overheard errors = overhear_errors();
    bool made = MPI_Win_allocate(1, 1, MPI_INFO_NULL, MPI_COMM_SELF, &base, &win) == MPI_SUCCESS;
    explain_ucx_error(end_overhearing(errors, UCX_ERROR));
    bool served = made && is_served(win);
    if (made)
        MPI_Win_free(&win);
    if (locate(!made, "A window of one rank could not be created")) {
        advise_on_refusal();
        return fail("a window could not be created");
    }
    if (locate(!served, "Open MPI found rdmax but chose another component")) {
        advise("Unset " PREFIX "priority, or pass --mca osc " RDMAX_COMPONENT ".");
        return fail("rdmax is not selected");
    }
    return true;
}

static bool any_flavour_used(const findings *found, reach where, route taken)
{
    bool used = false;
    for (flavour which = 0; which < FLAVOUR_COUNT; which++)
        used |= found->used[which][where][taken];
    return used;
}

static bool reach_was_tried(const findings *found, reach where)
{
    bool tried = false;
    for (route taken = 0; taken < ROUTE_COUNT; taken++)
        tried |= any_flavour_used(found, where, taken);
    return tried;
}

static void advise_on_routes(const findings *found)
{
    const int all = (1 << ROUTE_COUNT) - 1;
    const int allowed = read_setting(PREFIX "routes", all);
    const bool *allocated = found->used[ALLOCATED][NEAR];
    bool slow = false;
    if (allowed != all)
        advise(PREFIX "routes forbids some routes. Unset it to get the fastest.");
    /* Some BTLs need the rdma route for mapped memory too, but then a shared window is made. */
    bool unmapped =
        allocated[SINGLE_COPY] || allocated[MESSAGE] || (allocated[RDMA] && found->refused);
    if (allowed & 1 << MAPPED && unmapped) {
        advise("Ranks of one host do not map each other's allocated windows. The line \"cannot "
               "make a segment\" names the limit, and its remedy.");
        slow = true;
    }
    if (allowed & 1 << SINGLE_COPY && found->used[CREATED][NEAR][MESSAGE]) {
        advise("Single-copy is unavailable, so on one host created and dynamic windows need the "
               "target to call MPI. Allow process_vm_readv: set kernel.yama.ptrace_scope to 0, or "
               "give the container CAP_SYS_PTRACE and one pid namespace. Allocated windows do not "
               "need it.");
        slow = true;
    }
    if (any_flavour_used(found, FAR, MESSAGE) && found->lacks_thread) {
        advise("Hosts are reached by messages that no progress thread serves, so a rank that "
               "computes without calling MPI keeps other hosts waiting. If your program does that, "
               "start it with --mca " PREFIX "progress_thread true -x OMPI_MPI_THREAD_LEVEL=3.");
        slow = true;
    }
    if (slow)
        advise("To see why a faster route was not used: --mca " PREFIX "report true.");
}

static void advise_on_room(const team *host)
{
    if (locate(host->size > 1 && backing_room() / (uint64_t)host->size < ROOM_FOR_A_RANK,
               "/dev/shm has less than 64 MiB free for each rank"))
        advise("Larger allocated windows will take a slower route, and larger shared ones will "
               "fail. Give it more room, as with docker's --shm-size, or name another folder "
               "in " PREFIX "backing_directory.");
}

bool give_verdict(const findings *found, const team *host)
{
    bool is_btl = strcmp(found->btl, "ucp") != 0 && strcmp(found->btl, "libfabric") != 0;
    if (*found->btl)
        say("\nThe rdma route runs on %s%s.\n", is_btl ? "btl/" : "", found->btl);
    if (*found->carrier)
        say("%sMessages between hosts go by %s.\n", *found->btl ? "" : "\n", found->carrier);
    say("\n");
    if (found->wrong) {
        advise("Do not trust results from this installation. Try it without the route of the wrong "
               "rows, through " PREFIX "routes, and report the fault with this output.");
        return fail("data was wrong");
    }
    if (found->refused) {
        advise_on_refusal();
        advise_on_routes(found);
        return fail("a window could not be created");
    }
    if (found->foreign) {
        advise(
            "Between hosts rdmax yields to osc/ucx if the PML has a network that rdmax cannot "
            "drive. Build rdmax with UCX's headers for pml/ucx, and with libfabric's for pml/cm. "
            "To use it all the same, pass --mca "
            "osc " RDMAX_COMPONENT ".");
        return fail("another component served a window");
    }
    if (!reach_was_tried(found, NEAR))
        advise("No host has two ranks, so the routes within a host were not tried.");
    advise_on_routes(found);
    advise_on_room(host);
    say("verdict: ok%s\n", advised ? ", with advice" : "");
    return true;
}

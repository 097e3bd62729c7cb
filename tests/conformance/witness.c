/*
 * Preloaded into programs that know nothing of rdmax. It ends the job unless rdmax serves every
 * window by the routes that tools/launch expects, and reports how many windows it saw.
 *
 * Open MPI's Fortran bindings call the PMPI names, so it stands in for both names of each call.
 */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VALUE_SIZE = 128
};

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define ALSO_AS(name) extern __typeof__(name)(name) __attribute__((alias("P" #name)))

static atomic_int windows_seen;
static atomic_int windows_across_hosts;

static const char *expected(const char *variable)
{
    const char *value = getenv(variable);
    return value ? value : "unset";
}

static void read_key(MPI_Info info, const char *key, char value[VALUE_SIZE])
{
    int found = 0;
    PMPI_Info_get(info, key, VALUE_SIZE - 1, value, &found);
    if (!found)
        (void)snprintf(value, VALUE_SIZE, "unset");
}

static void refuse(const char *key, const char *value)
{
    (void)fprintf(stderr, "witness: a window has %s=%s, which %s does not expect\n", key, value,
                  expected("RDMAX_TEST_CONFIG"));
    PMPI_Abort(MPI_COMM_WORLD, 3);
}

static int ranks_on_this_host(MPI_Comm comm)
{
    int ranks;
    MPI_Comm node;
    PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    PMPI_Comm_size(node, &ranks);
    PMPI_Comm_free(&node);
    return ranks;
}

/* A rank maps its own memory; each other rank is reached by the near or the far route. */
static void expected_routes(const char *near, const char *far, char list[VALUE_SIZE])
{
    static const char *const routes[] = {"mapped", "single-copy", "rdma", "message"};
    const char *self = getenv("RDMAX_EXPECT_SELF");
    int length = 0;
    list[0] = '\0';
    for (size_t i = 0; i < sizeof routes / sizeof routes[0]; i++) {
        if (strcmp(routes[i], self ? self : "mapped") == 0 || strcmp(routes[i], near) == 0 ||
            strcmp(routes[i], far) == 0)
            length +=
                snprintf(list + length, VALUE_SIZE - length, "%s%s", length ? "," : "", routes[i]);
    }
}

static int witness(int status, const MPI_Win *window, MPI_Comm comm, const char *near_variable)
{
    if (status != MPI_SUCCESS)
        return status;

    char component[VALUE_SIZE];
    char routes[VALUE_SIZE];
    char btl[VALUE_SIZE];
    MPI_Info info;
    PMPI_Win_get_info(*window, &info);
    read_key(info, "osc_component", component);
    read_key(info, "rdmax_routes", routes);
    read_key(info, "rdmax_btl", btl);
    PMPI_Info_free(&info);

    int ranks;
    PMPI_Comm_size(comm, &ranks);
    int neighbours = ranks_on_this_host(comm);
    char wanted[VALUE_SIZE];
    expected_routes(neighbours > 1 ? expected(near_variable) : "",
                    ranks > neighbours ? expected("RDMAX_EXPECT_FAR") : "", wanted);
    if (strcmp(component, "rdmax") != 0)
        refuse("osc_component", component);
    if (strcmp(routes, wanted) != 0)
        refuse("rdmax_routes", routes);
    if (strstr(routes, "rdma") && strcmp(btl, expected("RDMAX_EXPECT_BTL")) != 0)
        refuse("rdmax_btl", btl);
    windows_seen++;
    windows_across_hosts += ranks > neighbours;
    return status;
}

static bool lies_in_shared_mapping(const void *address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    bool shared = false;
    for (char line[1024], *rest; maps && fgets(line, sizeof line, maps);) {
        uintptr_t low = strtoul(line, &rest, 16), high = strtoul(rest + 1, &rest, 16);
        if (low <= (uintptr_t)address && (uintptr_t)address < high)
            shared = rest[4] == 's';
    }
    if (maps)
        (void)fclose(maps);
    return shared;
}

/* Whether the ranks of this host have memory, and all of it in shared mappings. */
static bool is_shareable(const void *base, MPI_Aint size, MPI_Comm comm)
{
    enum {
        SHARED = 1,
        PRIVATE = 2
    };
    int kinds = 0;
    MPI_Comm node;
    if (size)
        kinds = lies_in_shared_mapping(base) ? SHARED : PRIVATE;
    PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    PMPI_Allreduce(MPI_IN_PLACE, &kinds, 1, MPI_INT, MPI_BOR, node);
    PMPI_Comm_free(&node);
    return kinds == SHARED;
}

int PMPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                    MPI_Win *win)
{
    int status = REAL(PMPI_Win_create)(base, size, disp_unit, info, comm, win);
    bool mapped = status == MPI_SUCCESS && is_shareable(base, size, comm);
    return witness(status, win, comm,
                   mapped ? "RDMAX_EXPECT_NEAR_ALLOCATED" : "RDMAX_EXPECT_NEAR_CREATED");
}

int PMPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    int status = REAL(PMPI_Win_create_dynamic)(info, comm, win);
    return witness(status, win, comm, "RDMAX_EXPECT_NEAR_CREATED");
}

int PMPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                      MPI_Win *win)
{
    int status = REAL(PMPI_Win_allocate)(size, disp_unit, info, comm, baseptr, win);
    return witness(status, win, comm, "RDMAX_EXPECT_NEAR_ALLOCATED");
}

int PMPI_Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                             void *baseptr, MPI_Win *win)
{
    int status = REAL(PMPI_Win_allocate_shared)(size, disp_unit, info, comm, baseptr, win);
    return witness(status, win, comm, "RDMAX_EXPECT_NEAR_ALLOCATED");
}

static void report(void)
{
    printf("witness: rdmax served %d windows, %d across hosts\n", windows_seen,
           windows_across_hosts);
    (void)fflush(stdout);
}

int PMPI_Finalize(void)
{
    report();
    return REAL(PMPI_Finalize)();
}

/* OpenCoarrays ends a program this way at a STOP statement. */
int MPI_Abort(MPI_Comm comm, int errorcode)
{
    report();
    return PMPI_Abort(comm, errorcode);
}

ALSO_AS(MPI_Win_create);
ALSO_AS(MPI_Win_create_dynamic);
ALSO_AS(MPI_Win_allocate);
ALSO_AS(MPI_Win_allocate_shared);
ALSO_AS(MPI_Finalize);

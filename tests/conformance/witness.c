/*
 * Preloaded into programs that know nothing of rdmax. It ends the job unless rdmax serves every
 * window by the routes that tools/launch expects, and reports how many windows it saw.
 */
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VALUE_SIZE = 128
};

static atomic_int windows_seen;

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

/* A rank maps its own memory; each other rank is reached by the near or the far route. */
static bool routes_fit(const char *routes, const char *near, bool has_peers)
{
    const char *far = expected("RDMAX_EXPECT_FAR");
    bool reaches_peers = false;
    char list[VALUE_SIZE];
    char *rest = NULL;
    (void)snprintf(list, sizeof list, "%s", routes);
    for (char *route = strtok_r(list, ",", &rest); route; route = strtok_r(NULL, ",", &rest)) {
        if (strcmp(route, near) == 0 || strcmp(route, far) == 0)
            reaches_peers = true;
        else if (strcmp(route, "mapped") != 0)
            return false;
    }
    return reaches_peers || !has_peers;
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
    if (strcmp(component, "rdmax") != 0)
        refuse("osc_component", component);
    if (!routes_fit(routes, expected(near_variable), ranks > 1))
        refuse("rdmax_routes", routes);
    if (strstr(routes, "rdma") && strcmp(btl, expected("RDMAX_EXPECT_BTL")) != 0)
        refuse("rdmax_btl", btl);
    windows_seen++;
    return status;
}

int MPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *win)
{
    int status = PMPI_Win_create(base, size, disp_unit, info, comm, win);
    return witness(status, win, comm, "RDMAX_EXPECT_NEAR_CREATED");
}

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    int status = PMPI_Win_create_dynamic(info, comm, win);
    return witness(status, win, comm, "RDMAX_EXPECT_NEAR_CREATED");
}

int MPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                     MPI_Win *win)
{
    int status = PMPI_Win_allocate(size, disp_unit, info, comm, baseptr, win);
    return witness(status, win, comm, "RDMAX_EXPECT_NEAR_ALLOCATED");
}

int MPI_Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                            void *baseptr, MPI_Win *win)
{
    int status = PMPI_Win_allocate_shared(size, disp_unit, info, comm, baseptr, win);
    return witness(status, win, comm, "RDMAX_EXPECT_NEAR_ALLOCATED");
}

int MPI_Finalize(void)
{
    printf("witness: rdmax served %d windows\n", windows_seen);
    (void)fflush(stdout);
    return PMPI_Finalize();
}

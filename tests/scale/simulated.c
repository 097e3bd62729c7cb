/* The real set-up and directory, in a simulated job of 100,000 ranks with an RDMA card: what an
 * idle window costs a rank, and that it still finds any other. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/name.h"
#include "route/peers.h"
#include "scale/held.h"
#include "scale/job.h"
#include "setup/module.h"

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

extern ompi_osc_base_component_t RX_COMPONENT_SYMBOL;

static void fail(const char *condition, int line)
{
    printf("FAIL line %d: %s\n", line, condition);
    fflush(stdout);
    _exit(1);
}

static rx_window *make_window(ompi_communicator_t *comm)
{
    static int64_t word;
    void *base = &word;
    int model;
    ompi_win_t *ompi_win = OBJ_NEW(ompi_win_t);
    ompi_win->w_group = comm->c_local_group;
    ompi_win->super.s_info = NULL;
    EXPECT(!RX_COMPONENT_SYMBOL.osc_select(ompi_win, &base, sizeof word, 1, comm, NULL,
                                           MPI_WIN_FLAVOR_CREATE, &model));
    return rx_window_of(ompi_win);
}

static void check_far_peer(rx_window *win, int rank)
{
    const rx_member_row *row = invented_member(rank);
    const rx_node_row *node = invented_node(rank);
    const rx_peer *peer = rx_peer_at(win, rank);
    EXPECT(peer && peer->rank == rank && !peer->state && rx_peer_find(win, rank) == peer);
    EXPECT(rx_link_of(peer)->route->kind == RX_RDMA);
    EXPECT(peer->base == row->member.base && peer->size == row->member.size);
    EXPECT(!memcmp(rx_directory_id(&win->directory, rank), &row->member.id, sizeof row->member.id));
    EXPECT(!memcmp(peer->data_key, row->key, KEY_BYTES));
    EXPECT(peer->state_link.state_endpoint == rx_pointer((uint64_t)row->member.leader + 1));
    EXPECT(peer->state_link.state_address ==
           node->node.segment + row->member.local_rank * rx_window_state_size(win));
    EXPECT(!memcmp(peer->state_link.state_key, node->key, KEY_BYTES));
}

/* The table comes into the node once, and only its leader has it twice for a moment. */
static void check_creation_costs(const rx_window *win)
{
    long table = (long)win->directory.members.segment.size;
    if (win->rank == FIRST_REAL)
        printf("a node's table has %ld bytes; creation takes %ld bytes from other nodes, %ld "
               "within the node, and at most %ld of heap\n",
               table, job_costs->from_far, job_costs->from_near, job_costs->heap);
    EXPECT(job_costs->from_far > table && job_costs->from_far < 2 * table);
    EXPECT(job_costs->from_near < 2 * table);
    EXPECT(job_costs->heap > table && job_costs->heap < 5 * table);
}

/* The first window also makes what a process has once. */
static void be_rank(int rank)
{
    ompi_communicator_t *comm = OBJ_NEW(ompi_communicator_t);
    comm->c_local_group = OBJ_NEW(ompi_group_t);
    comm->c_local_group->grp_proc_count = RANKS;
    comm->c_my_rank = comm->c_local_group->grp_my_rank = rank;
    make_window(comm);
    job_clear_costs();
    long idle = -held_bytes(NODE_RANKS), collectives = -collectives_run;
    rx_window *win = make_window(comm);
    idle += held_bytes(NODE_RANKS);
    collectives += collectives_run;
    job_barrier();
    check_creation_costs(win);
    if (idle >= 64000)
        printf("%ld bytes for an idle window\n", idle);
    EXPECT(idle > 0 && idle < 64000 && endpoints_made == 0);
    EXPECT(rx_directory_count_nodes(&win->directory) == RANKS / NODE_RANKS);
    EXPECT(rx_epochs_of(win)->two_level);

    const int used = 200;
    long busy = -held_bytes(NODE_RANKS);
    for (int i = 0; i < used; i++)
        check_far_peer(win, (rank + NODE_RANKS + 491 * i) % RANKS);
    busy = (busy + held_bytes(NODE_RANKS)) / endpoints_made;
    EXPECT(endpoints_made <= 2 * used);
    const rx_peer *near = rx_peer_at(win, FIRST_REAL + (rank + 1) % NODE_RANKS);
    EXPECT(near->state == rx_window_state(win, (rank + 1) % NODE_RANKS) && near->size == 8);
    if (rank == FIRST_REAL)
        printf(
            "%d ranks: %ld bytes for each idle window, of which %zu are the directory's; %ld for "
            "each peer in use; %ld collectives\n",
            RANKS, idle,
            (win->directory.members.segment.size + win->directory.nodes.segment.size) / NODE_RANKS,
            busy, collectives);
    fflush(stdout);
    _exit(0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    EXPECT(!RX_COMPONENT_SYMBOL.osc_version.mca_register_component_params());
    EXPECT(!RX_COMPONENT_SYMBOL.osc_init(false, false));
    job_prepare();
    for (int local = 0; local < NODE_RANKS; local++) {
        pid_t child = fork();
        EXPECT(child >= 0);
        if (!child)
            be_rank(FIRST_REAL + local);
    }
    int status = 0;
    for (int ended = 0; !status && ended < NODE_RANKS; ended++)
        EXPECT(wait(&status) > 0);
    if (!status)
        puts("ok");
    MPI_Finalize();
    return status != 0;
}

/* Who tests whom. Each rank has a partner on its host and one on the next, so the work of a rank
 * does not grow with the job. */
#include <stdlib.h>

#include "check.h"

/* A host is known by its lowest rank, its leader. */
typedef struct {
    int leader, index;
} place;

static int rank_at(const place *places, int leader, int index)
{
    for (int rank = leader; rank < world_size; rank++) {
        if (places[rank].leader == leader && places[rank].index == index)
            return rank;
    }
    return MPI_PROC_NULL;
}

/* `step` is 1 for the next host and -1 for the one before. */
static int neighbouring_leader(const place *places, int leader, int step)
{
    do {
        leader = (leader + step + world_size) % world_size;
    } while (places[leader].index != 0);
    return leader;
}

int form_teams(team *world, team *host)
{
    const partners none = {MPI_PROC_NULL, MPI_PROC_NULL};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world_rank, MPI_INFO_NULL,
                        &host->comm);
    MPI_Comm_rank(host->comm, &host->rank);
    MPI_Comm_size(host->comm, &host->size);
    partners ring = {(host->rank + 1) % host->size, (host->rank + host->size - 1) % host->size};
    host->with[NEAR] = ring;
    host->with[FAR] = none;

    place mine = {world_rank, host->rank};
    place *places = allocate(world_size * sizeof *places);
    MPI_Bcast(&mine.leader, 1, MPI_INT, 0, host->comm);
    MPI_Allgather(&mine, 1, MPI_2INT, places, 1, MPI_2INT, MPI_COMM_WORLD);
    int hosts = 0;
    for (int rank = 0; rank < world_size; rank++)
        hosts += places[rank].index == 0;

    *world = (team){.comm = MPI_COMM_WORLD, .rank = world_rank, .size = world_size};
    world->with[NEAR] = (partners){rank_at(places, mine.leader, ring.target),
                                   rank_at(places, mine.leader, ring.origin)};
    partners across = {rank_at(places, neighbouring_leader(places, mine.leader, 1), mine.index),
                       rank_at(places, neighbouring_leader(places, mine.leader, -1), mine.index)};
    world->with[FAR] = hosts > 1 ? across : none;
    free(places);
    return hosts;
}

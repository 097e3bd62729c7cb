/* The timed loops. Each is written out, since a call through a pointer would show at 5 ns. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

static inline void put_layout(const struct trial *t)
{
    MPI_Put(t->buffer, t->layout.basic_count, t->layout.basic, t->peer, t->start,
            t->layout.type_count, t->layout.type, t->window.win);
}

static void put_flush(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        put_layout(t);
        MPI_Win_flush(t->peer, t->window.win);
    }
}

static void get_flush(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Get(t->buffer, t->layout.basic_count, t->layout.basic, t->peer, t->start,
                t->layout.type_count, t->layout.type, t->window.win);
        MPI_Win_flush(t->peer, t->window.win);
    }
}

static void accumulate_flush(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Accumulate(t->buffer, t->layout.basic_count, t->layout.basic, t->peer, t->start,
                       t->layout.type_count, t->layout.type, MPI_SUM, t->window.win);
        MPI_Win_flush(t->peer, t->window.win);
    }
}

static void fetch_and_op_flush(struct trial *t, long iterations)
{
    const int64_t one = 1;
    int64_t least = t->iterations * t->origins;
    for (long i = 0; i < iterations; i++) {
        int64_t old = -1;
        MPI_Fetch_and_op(&one, &old, MPI_INT64_T, t->peer, t->start, MPI_SUM, t->window.win);
        MPI_Win_flush(t->peer, t->window.win);
        t->faults += t->origins == 1 ? old != least : old < least;
        least = old + 1;
    }
}

static void compare_and_swap_flush(struct trial *t, long iterations)
{
    for (int64_t value = t->iterations; value < t->iterations + iterations; value++) {
        int64_t next = value + 1;
        int64_t old = -1;
        MPI_Compare_and_swap(&next, &value, &old, MPI_INT64_T, t->peer, t->start, t->window.win);
        MPI_Win_flush(t->peer, t->window.win);
        t->faults += old != value;
    }
}

static inline MPI_Aint piece_start(const struct trial *t, int piece)
{
    return t->start + (MPI_Aint)t->layout.pieces[piece].offset;
}

static inline int piece_words(const struct trial *t, int piece)
{
    return (int)(t->layout.pieces[piece].length / sizeof(double));
}

static void put_words(struct trial *t, long iterations)
{
    const double *words = (const double *)t->buffer;
    for (long i = 0; i < iterations; i++) {
        for (int k = 0; k < t->layout.piece_count; k++)
            MPI_Put(&words[k], 1, MPI_DOUBLE, t->peer, piece_start(t, k), 1, MPI_DOUBLE,
                    t->window.win);
        MPI_Win_flush(t->peer, t->window.win);
    }
}

static void accumulate_words(struct trial *t, long iterations)
{
    const double *words = (const double *)t->buffer;
    for (long i = 0; i < iterations; i++) {
        for (int k = 0; k < t->layout.piece_count; k++)
            MPI_Accumulate(&words[k], 1, MPI_DOUBLE, t->peer, piece_start(t, k), 1, MPI_DOUBLE,
                           MPI_SUM, t->window.win);
        MPI_Win_flush(t->peer, t->window.win);
    }
}

static void get_pieces(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        double *words = (double *)t->buffer;
        for (int k = 0; k < t->layout.piece_count; k++) {
            int count = piece_words(t, k);
            MPI_Get(words, count, MPI_DOUBLE, t->peer, piece_start(t, k), count, MPI_DOUBLE,
                    t->window.win);
            words += count;
        }
        MPI_Win_flush(t->peer, t->window.win);
    }
}

static void idle_flush(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++)
        MPI_Win_flush_local_all(t->window.win);
}

/* How Global Arrays reads: atomically, through a type that is made for this one call. */
static void read_tile(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Datatype tile = layout_patch_type(&t->layout);
        MPI_Get_accumulate(NULL, 0, MPI_DOUBLE, t->buffer, t->layout.basic_count, MPI_DOUBLE,
                           t->peer, t->start, 1, tile, MPI_NO_OP, t->window.win);
        MPI_Type_free(&tile);
        MPI_Win_flush(t->peer, t->window.win);
    }
}

static void create_and_free(struct trial *t, long iterations)
{
    struct window window = t->window;
    window_take_memory(&window);
    for (long i = 0; i < iterations; i++) {
        window_create(&window);
        window_free(&window);
    }
    window_release_memory(&window);
}

static void create_fill_and_free(struct trial *t, long iterations)
{
    struct window window = t->window;
    for (long i = 0; i < iterations; i++) {
        window_take_memory(&window);
        window_create(&window);
        memset(window.memory, 1, window.size);
        window_free(&window);
        window_release_memory(&window);
    }
}

static void lock_put_unlock(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, t->peer, 0, t->window.win);
        put_layout(t);
        MPI_Win_unlock(t->peer, t->window.win);
    }
}

static void unchecked_lock_put_unlock(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, t->peer, MPI_MODE_NOCHECK, t->window.win);
        put_layout(t);
        MPI_Win_unlock(t->peer, t->window.win);
    }
}

static void lock_all_put_unlock(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Win_lock_all(0, t->window.win);
        put_layout(t);
        MPI_Win_unlock_all(t->window.win);
    }
}

static void put_fence(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        if (trial_is_origin(t))
            put_layout(t);
        MPI_Win_fence(0, t->window.win);
    }
}

static void start_put_complete(struct trial *t, long iterations)
{
    MPI_Group world;
    MPI_Group peer;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &t->peer, &peer);
    for (long i = 0; i < iterations; i++) {
        if (trial_is_origin(t)) {
            MPI_Win_start(peer, 0, t->window.win);
            put_layout(t);
            MPI_Win_complete(t->window.win);
        } else {
            MPI_Win_post(peer, 0, t->window.win);
            MPI_Win_wait(t->window.win);
        }
    }
    MPI_Group_free(&peer);
    MPI_Group_free(&world);
}

static void halo_by_put(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Put(t->buffer, 1, t->layout.type, t->peer, t->start, 1, t->layout.type, t->window.win);
        MPI_Win_fence(0, t->window.win);
    }
}

static void halo_by_messages(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++)
        MPI_Sendrecv(t->buffer, 1, t->layout.type, t->peer, 0, t->window.memory, 1, t->layout.type,
                     t->peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void round_trip(struct trial *t, long iterations)
{
    int count = t->layout.basic_count;
    MPI_Datatype type = t->layout.basic;
    for (long i = 0; i < iterations; i++) {
        if (trial_is_origin(t))
            MPI_Send(t->buffer, count, type, t->peer, 0, MPI_COMM_WORLD);
        MPI_Recv(t->window.memory, count, type, t->peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (!trial_is_origin(t))
            MPI_Send(t->buffer, count, type, t->peer, 0, MPI_COMM_WORLD);
    }
}

static void receive_pieces(const struct trial *t, MPI_Request *requests)
{
    double *words = (double *)t->buffer;
    for (int k = 0; k < t->layout.piece_count; k++) {
        MPI_Irecv(words, piece_words(t, k), MPI_DOUBLE, t->peer, 0, MPI_COMM_WORLD, &requests[k]);
        words += piece_words(t, k);
    }
    MPI_Send(NULL, 0, MPI_BYTE, t->peer, 0, MPI_COMM_WORLD);
}

static void send_pieces(const struct trial *t, MPI_Request *requests)
{
    MPI_Recv(NULL, 0, MPI_BYTE, t->peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int k = 0; k < t->layout.piece_count; k++)
        MPI_Isend(t->window.memory + t->layout.pieces[k].offset, piece_words(t, k), MPI_DOUBLE,
                  t->peer, 0, MPI_COMM_WORLD, &requests[k]);
}

/* The origin asks once, and the target answers with a message for each piece. */
static void pieces_by_messages(struct trial *t, long iterations)
{
    size_t count = (size_t)t->layout.piece_count;
    MPI_Request *requests = memory_allocate(count * sizeof(MPI_Request));
    MPI_Status *statuses = memory_allocate(count * sizeof(MPI_Status));
    for (long i = 0; i < iterations; i++) {
        if (trial_is_origin(t))
            receive_pieces(t, requests);
        else
            send_pieces(t, requests);
        MPI_Waitall(t->layout.piece_count, requests, statuses);
    }
    free(requests);
    free(statuses);
}

enum {
    PASSIVE = TRAIT_LOCK_ALL,
    CROWD = TRAIT_LOCK_ALL | TRAIT_CROWD,
    MANY = TRAIT_LOCK_ALL | TRAIT_PER_PIECE,
    FENCED = TRAIT_FENCE | TRAIT_ACTIVE,
    MESSAGES = TRAIT_MESSAGES | TRAIT_ACTIVE,
    SELF_TIMED = TRAIT_OWN_CLOCK | TRAIT_ACTIVE,
    BARE = SELF_TIMED | TRAIT_MESSAGES,
};

static const struct operation operations[] = {
    {"put", put_flush, SHAPE_CONTIGUOUS, EFFECT_WRITE, PASSIVE, NULL},
    {"get", get_flush, SHAPE_CONTIGUOUS, EFFECT_READ, PASSIVE, NULL},
    {"acc", accumulate_flush, SHAPE_CONTIGUOUS, EFFECT_ADD, CROWD, NULL},
    {"acc-slices", accumulate_flush, SHAPE_CONTIGUOUS, EFFECT_ADD, CROWD | TRAIT_SLICES, NULL},
    {"fop", fetch_and_op_flush, SHAPE_CONTIGUOUS, EFFECT_COUNT, CROWD, NULL},
    {"cas", compare_and_swap_flush, SHAPE_CONTIGUOUS, EFFECT_COUNT, PASSIVE, NULL},
    {"put-many", put_words, SHAPE_SCATTERED, EFFECT_WRITE, MANY | TRAIT_CROWD | TRAIT_SLICES, NULL},
    {"get-many", get_pieces, SHAPE_SCATTERED, EFFECT_READ, MANY, NULL},
    {"acc-many", accumulate_words, SHAPE_SCATTERED, EFFECT_ADD, MANY | TRAIT_CROWD | TRAIT_SLICES,
     NULL},
    {"get-mixed", get_pieces, SHAPE_MIXED, EFFECT_READ, PASSIVE, NULL},
    {"put-strided", put_flush, SHAPE_STRIDED, EFFECT_WRITE, PASSIVE, NULL},
    {"get-strided", get_flush, SHAPE_STRIDED, EFFECT_READ, PASSIVE, NULL},
    {"acc-strided", accumulate_flush, SHAPE_STRIDED, EFFECT_ADD, PASSIVE, NULL},
    {"put-2d", put_flush, SHAPE_PATCH, EFFECT_WRITE, PASSIVE, NULL},
    {"get-2d", get_flush, SHAPE_PATCH, EFFECT_READ, PASSIVE, NULL},
    {"acc-2d", accumulate_flush, SHAPE_PATCH, EFFECT_ADD, PASSIVE, NULL},
    {"put-indexed", put_flush, SHAPE_INDEXED, EFFECT_WRITE, PASSIVE, NULL},
    {"get-indexed", get_flush, SHAPE_INDEXED, EFFECT_READ, PASSIVE, NULL},
    {"acc-indexed", accumulate_flush, SHAPE_INDEXED, EFFECT_ADD, PASSIVE, NULL},
    {"idle-flush", idle_flush, SHAPE_CONTIGUOUS, EFFECT_NONE, PASSIVE, NULL},
    {"tile", read_tile, SHAPE_PATCH, EFFECT_READ, PASSIVE, NULL},
    {"create", create_and_free, SHAPE_CONTIGUOUS, EFFECT_NONE, TRAIT_ACTIVE, NULL},
    {"fill", create_fill_and_free, SHAPE_CONTIGUOUS, EFFECT_NONE, TRAIT_ACTIVE, NULL},
    {"lock", lock_put_unlock, SHAPE_CONTIGUOUS, EFFECT_WRITE, TRAIT_CROWD, NULL},
    {"lock-lazy", lock_put_unlock, SHAPE_CONTIGUOUS, EFFECT_WRITE, TRAIT_LAZY, NULL},
    {"lock-nocheck", unchecked_lock_put_unlock, SHAPE_CONTIGUOUS, EFFECT_WRITE, 0, NULL},
    {"lock-all", lock_all_put_unlock, SHAPE_CONTIGUOUS, EFFECT_WRITE, 0, NULL},
    {"fence", put_fence, SHAPE_CONTIGUOUS, EFFECT_WRITE, FENCED, NULL},
    {"pscw", start_put_complete, SHAPE_CONTIGUOUS, EFFECT_WRITE, TRAIT_ACTIVE, NULL},
    {"halo", halo_by_put, SHAPE_STRIDED, EFFECT_WRITE, FENCED | TRAIT_EXCHANGE, NULL},
    {"send-halo", halo_by_messages, SHAPE_STRIDED, EFFECT_WRITE, MESSAGES | TRAIT_EXCHANGE, NULL},
    {"send-mixed", pieces_by_messages, SHAPE_MIXED, EFFECT_READ, MESSAGES, NULL},
    {"round-trip", round_trip, SHAPE_CONTIGUOUS, EFFECT_WRITE, MESSAGES | TRAIT_EXCHANGE, NULL},
    {"socket", socket_round_trip, SHAPE_CONTIGUOUS, EFFECT_WRITE, MESSAGES, NULL},
    {"memcpy", plain_copy, SHAPE_CONTIGUOUS, EFFECT_WRITE, MESSAGES | TRAIT_EXCHANGE, NULL},
    {"idle-window", round_trip, SHAPE_CONTIGUOUS, EFFECT_WRITE, TRAIT_ACTIVE | TRAIT_EXCHANGE,
     NULL},
    {"busy-target", fetch_at_busy_target, SHAPE_CONTIGUOUS, EFFECT_COUNT, SELF_TIMED, NULL},
    {"busy-fop", first_fetch_at_worker, .traits = SELF_TIMED, .data = &worker_data},
    {"tasks-1ms", short_tasks, .traits = SELF_TIMED, .data = &worker_data},
    {"tasks-5ms", long_tasks, .traits = SELF_TIMED, .data = &worker_data},
    {"table", table_updates, .traits = SELF_TIMED, .data = &worker_data},
    {"prefetch", prefetch, .traits = SELF_TIMED, .data = &worker_data},
    {"socket-busy-fop", first_fetch_at_worker, .traits = BARE, .data = &worker_data},
    {"socket-tasks-1ms", short_tasks, .traits = BARE, .data = &worker_data},
    {"socket-tasks-5ms", long_tasks, .traits = BARE, .data = &worker_data},
    {"socket-table", table_updates, .traits = BARE, .data = &worker_data},
    {"socket-prefetch", prefetch, .traits = BARE, .data = &worker_data},
    {"relay", relay, .traits = TRAIT_ACTIVE, .data = &worker_data},
    {"idle-cpu", sleep_and_count_cpu, SHAPE_CONTIGUOUS, EFFECT_NONE, SELF_TIMED, NULL},
};

const struct operation *operation_find(const char *name)
{
    for (size_t i = 0; i < sizeof(operations) / sizeof(operations[0]); i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    return NULL;
}

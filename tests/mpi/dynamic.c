/* Attach and detach: any number of regions, at any time. */
#include "support/flags.h"
#include "support/scenario.h"
#include "support/usage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    REGION = 24,
    PITCH = 32
};

static MPI_Aint address_at_next(const struct window *w, const void *own)
{
    MPI_Aint mine, theirs;
    MPI_Get_address(own, &mine);
    MPI_Sendrecv(&mine, 1, MPI_AINT, w->previous, 0, &theirs, 1, MPI_AINT, w->next, 0, w->comm,
                 MPI_STATUS_IGNORE);
    return theirs;
}

static long *shuffled(long count, uint64_t seed)
{
    long *order = test_alloc((size_t)count * sizeof *order);
    for (long i = 0; i < count; i++) {
        seed = seed * 6364136223846793005U + 1;
        long other = (long)((seed >> 33) % (uint64_t)(i + 1));
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

/* Fills one in so many regions of the next rank; nothing else there may change. */
static void fill_regions(const struct window *w, char *arena, long count, long step, uint64_t seed)
{
    size_t bytes = (size_t)count * PITCH;
    char *image = test_alloc(bytes);
    memset(arena, 0, bytes);
    MPI_Aint remote = address_at_next(w, arena);
    for (long i = 0; i < count; i += step) {
        fill_pattern(image + i * PITCH, REGION, seed + (uint64_t)i);
        MPI_Put(image + i * PITCH, REGION, MPI_BYTE, w->next, remote + i * PITCH, REGION, MPI_BYTE,
                w->win);
    }
    MPI_Win_flush(w->next, w->win);
    window_barrier(w);
    check_bytes(arena, image, bytes);
    free(image);
}

static void ten_thousand_regions(enum flavour flavour)
{
    long count = test_rounds(10000), *order = shuffled(count, (uint64_t)world_rank);
    struct window *w = window_make(flavour, 0);
    char *arena = test_alloc((size_t)count * PITCH);
    MPI_Win_lock_all(0, w->win);
    for (long i = 0; i < count; i++)
        MPI_Win_attach(w->win, arena + order[i] * PITCH, REGION);
    fill_regions(w, arena, count, 1, 100000);
    for (long i = 0; i < count; i++)
        if (order[i] % 3 != 0)
            MPI_Win_detach(w->win, arena + order[i] * PITCH);
    fill_regions(w, arena, count, 3, 200000);
    for (long i = count - 1; i >= 0; i--)
        if (order[i] % 3 != 0)
            MPI_Win_attach(w->win, arena + order[i] * PITCH, REGION);
    fill_regions(w, arena, count, 1, 300000);
    for (long i = 0; i < count; i++)
        MPI_Win_detach(w->win, arena + order[i] * PITCH);
    MPI_Win_unlock_all(w->win);
    window_free(w);
    free(arena);
    free(order);
}

/* Whatever an origin remembers of the old region, its key or its length, is wrong for the new. */
static void new_pages_at_an_old_address(enum flavour flavour)
{
    const size_t sizes[] = {4096, 3 * (size_t)4096, 24, 2 * (size_t)4096}, span = 3 * (size_t)4096;
    const int access = PROT_READ | PROT_WRITE, kind = MAP_PRIVATE | MAP_ANONYMOUS;
    struct window *w = window_make(flavour, 0);
    int64_t *pages = mmap(NULL, span, access, kind, -1, 0);
    require(pages != MAP_FAILED, "no memory");
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < LENGTH(sizes); i++) {
        int64_t *last = pages + sizes[i] / sizeof *pages - 1, amount = 100, before = -1;
        require(mmap(pages, span, access, kind | MAP_FIXED, -1, 0) == pages, "no fresh pages");
        *last = i + 1;
        MPI_Win_attach(w->win, pages, (MPI_Aint)sizes[i]);
        MPI_Fetch_and_op(&amount, &before, MPI_INT64_T, w->next, address_at_next(w, last), MPI_SUM,
                         w->win);
        MPI_Win_flush(w->next, w->win);
        window_barrier(w);
        check_equal(before, i + 1);
        check_equal(*last, i + 101);
        MPI_Win_detach(w->win, pages);
    }
    MPI_Win_unlock_all(w->win);
    window_free(w);
    munmap(pages, span);
}

static void across_adjacent_regions(enum flavour flavour)
{
    enum {
        WORDS = 30
    };
    struct window *w = window_make(flavour, 0);
    int64_t own[WORDS] = {0}, values[WORDS], got[WORDS];
    for (int i = 0; i < WORDS; i++)
        values[i] = i + 1;
    for (int i = 0; i < WORDS; i += 10)
        MPI_Win_attach(w->win, &own[i], 10 * sizeof *own);
    MPI_Aint remote = address_at_next(w, own);
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    MPI_Put(values, WORDS, MPI_INT64_T, w->next, remote, WORDS, MPI_INT64_T, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Get_accumulate(values, WORDS, MPI_INT64_T, got, WORDS, MPI_INT64_T, w->next, remote, WORDS,
                       MPI_INT64_T, MPI_SUM, w->win);
    MPI_Win_unlock(w->next, w->win);
    window_free(w);
    check_bytes(got, values, sizeof got);
    for (int i = 0; i < WORDS; i++)
        check_equal(own[i], 2 * (i + 1));
}

/* The target type holds absolute addresses in the stack, the heap and the program's data. */
static void one_type_over_separate_regions(enum flavour flavour)
{
    static int64_t in_data;
    int64_t on_stack = 0, values[] = {3, 4, 5}, got[3];
    int64_t *places[] = {&on_stack, &in_data, test_alloc(sizeof(int64_t))};
    struct window *w = window_make(flavour, 0);
    MPI_Aint remote[3];
    MPI_Datatype type;
    for (int i = 0; i < 3; i++) {
        MPI_Win_attach(w->win, places[i], sizeof(int64_t));
        remote[i] = address_at_next(w, places[i]);
    }
    MPI_Type_create_hindexed_block(3, 1, remote, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    MPI_Win_fence(0, w->win);
    MPI_Put(values, 3, MPI_INT64_T, w->next, 0, 1, type, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Accumulate(values, 3, MPI_INT64_T, w->next, 0, 1, type, MPI_PROD, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(got, 3, MPI_INT64_T, w->next, 0, 1, type, w->win);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < 3; i++) {
        check_equal(*places[i], values[i] * values[i]);
        check_equal(got[i], values[i] * values[i]);
        MPI_Win_detach(w->win, places[i]);
    }
    MPI_Type_free(&type);
    window_free(w);
    free(places[2]);
}

/* Each rank's table grows and shrinks while its neighbour uses the one region that stays. */
static void table_changes_under_access(enum flavour flavour)
{
    enum {
        BURST = 40
    };
    static int64_t below[BURST];
    int64_t above[BURST];
    struct window *w = window_make(flavour, sizeof(int64_t));
    MPI_Win_lock_all(0, w->win);
    for (long round = 0; round < test_rounds(100); round++) {
        for (int i = 0; i < BURST; i++)
            MPI_Win_attach(w->win, i % 2 ? &below[i] : &above[i], sizeof(int64_t));
        check_equal(word_fetch(w, w->next, 0, MPI_SUM, 1), round);
        for (int i = 0; i < BURST; i++)
            MPI_Win_detach(w->win, i % 2 ? &below[i] : &above[i]);
    }
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

/* Slices of a pool: the empty ones start where the next one does. */
static void empty_regions_share_an_address(enum flavour flavour)
{
    static int64_t pool[2] = {11, 22};
    struct window *w = window_make(flavour, 0);
    MPI_Aint own, theirs;
    for (int i = 0; i < 5; i++)
        MPI_Win_attach(w->win, pool, i == 2 ? sizeof pool : 0);
    MPI_Get_address(pool + 1, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, w->previous, 0, &theirs, 1, MPI_AINT, w->next, 0, w->comm,
                 MPI_STATUS_IGNORE);
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < 5; i++) {
        int64_t got = 0;
        MPI_Get(&got, 1, MPI_INT64_T, w->next, theirs, 1, MPI_INT64_T, w->win);
        MPI_Win_flush(w->next, w->win);
        check_equal(got, 22);
        window_barrier(w);
        MPI_Win_detach(w->win, pool);
        window_barrier(w);
    }
    MPI_Win_unlock_all(w->win);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    check_class(MPI_Win_detach(w->win, pool), MPI_ERR_BASE);
    window_free(w);
}

/* Rank 1 makes no other call than these two until rank 0 has done, however long that takes. */
static void check_reads_beside_churn(enum flavour flavour, long regions)
{
    struct window *w = window_make(flavour, 0);
    atomic_long *done = flags_make(w->comm);
    int64_t *words = test_alloc((size_t)(2 * regions + 1) * sizeof *words);
    MPI_Aint start;
    for (long i = 0; w->rank == 1 && i < regions; i++) {
        words[2 * i] = i;
        MPI_Win_attach(w->win, &words[2 * i], sizeof *words);
    }
    MPI_Get_address(words, &start);
    MPI_Bcast(&start, 1, MPI_AINT, 1, w->comm);
    long heap = heap_bytes();
    for (time_t end = time(NULL) + 30; w->rank == 1 && !*done;) {
        MPI_Win_attach(w->win, &words[2 * regions], sizeof *words);
        MPI_Win_detach(w->win, &words[2 * regions]);
        require(time(NULL) < end, "the reader starves");
    }
    /* One more region can double the journal once, however slow its reader is. */
    check(heap_bytes() - heap < (long)MIB + 4 * regions * 300, "the heap has grown by %ld bytes",
          heap_bytes() - heap);
    if (w->rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
        for (long round = 0; round < test_rounds(100); round++) {
            int64_t got = -1, i = round * 7919 % regions;
            MPI_Get(&got, 1, MPI_INT64_T, 1, start + 16 * i, 1, MPI_INT64_T, w->win);
            MPI_Win_flush(1, w->win);
            check_equal(got, i);
        }
        MPI_Win_unlock(1, w->win);
        *done = 1;
    }
    flags_free(done);
    window_free(w);
    free(words);
}

static void churn_starves_no_reader(enum flavour flavour)
{
    check_reads_beside_churn(flavour, 1);
    check_reads_beside_churn(flavour, test_rounds(50000));
}

/* Of so many regions the origin remembers only those that it needs. Its small accumulates wait in a
 * batch, which it takes back in the middle of the large one, and looking up their region again
 * pushes out that of the large one. */
static void a_region_is_forgotten_in_a_wait(enum flavour flavour)
{
    enum {
        OTHERS = 1100,
        WORDS = 1024,
        SMALL = 4
    };
    static int64_t others[OTHERS][2], two[2][2 * WORDS], ones[WORDS];
    struct window *w = window_make(flavour, 0);
    atomic_long *done = flags_make(w->comm);
    for (int i = 0; i < OTHERS; i++)
        MPI_Win_attach(w->win, others[i], sizeof(int64_t));
    for (int i = 0; i < 2; i++) {
        MPI_Win_attach(w->win, two[i], sizeof ones);
        MPI_Win_detach(w->win, two[i]);
        MPI_Win_attach(w->win, two[i], sizeof ones);
    }
    for (int i = 0; i < WORDS; i++)
        ones[i] = 1;
    MPI_Aint first = address_at_next(w, two[0]), second = address_at_next(w, two[1]);
    if (w->rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
        for (int i = 0; i < SMALL; i++)
            MPI_Accumulate(ones, 1, MPI_INT64_T, 1, first, 1, MPI_INT64_T, MPI_SUM, w->win);
        MPI_Accumulate(ones, WORDS, MPI_INT64_T, 1, second, WORDS, MPI_INT64_T, MPI_SUM, w->win);
        MPI_Win_unlock(1, w->win);
        *done = 1;
    }
    check(flag_await_outside_mpi(done, 1), "the epoch needed its target");
    window_barrier(w);
    check_equal(two[0][0], w->rank == 1 ? SMALL : 0);
    check_equal(two[1][WORDS - 1], w->rank == 1);
    flags_free(done);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(ten_thousand_regions, ON_DYNAMIC),
        SCENARIO(new_pages_at_an_old_address, ON_DYNAMIC),
        SCENARIO(across_adjacent_regions, ON_DYNAMIC),
        SCENARIO(one_type_over_separate_regions, ON_DYNAMIC),
        SCENARIO(table_changes_under_access, ON_DYNAMIC),
        SCENARIO(empty_regions_share_an_address, ON_DYNAMIC),
        SCENARIO(churn_starves_no_reader, ON_DYNAMIC),
        SCENARIO(a_region_is_forgotten_in_a_wait, ON_DYNAMIC | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}

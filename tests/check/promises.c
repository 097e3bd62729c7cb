/* False assertions, broken hints, and windows that end badly. For three ranks. */
#include <sys/mman.h>

#include "reports.h"

#define ASSERTION "a false assertion on "
#define PROMISE "a broken promise on "

/* One rank's fence has a site and an assertion of its own. */
#define FENCE(who, its, others)                                                                    \
    (w->rank == (who) ? (void)0 : (void)MPI_Win_fence(others, w->win), BY(who, MPI_Win_fence, its))

static void of_fences(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    call no_put = FENCE(1, MPI_MODE_NOPUT, 0);
    call put = PUT(0, &one, 1, 0);
    MPI_Win_fence(0, w->win);
    PUT(2, &one, 1, 0);
    call no_precede = FENCE(2, MPI_MODE_NOPRECEDE, MPI_MODE_NOPRECEDE);
    ((volatile char *)w->base)[77] = 1;
    call no_store = FENCE(0, MPI_MODE_NOSTORE, 0);
    call alone = FENCE(1, MPI_MODE_NOSUCCEED, 0);
    MPI_Win_fence(0, w->win);
    reports_after(w);
    expect_report(ASSERTION, "MPI_MODE_NOPUT", no_put, put);
    expect_report("MPI_MODE_NOPRECEDE", "completes 1 of", no_precede, no_precede);
    expect_report("MPI_MODE_NOSTORE", "byte 77 ", no_store, no_store);
    expect_report("MPI_MODE_NOSUCCEED", "some other rank does not", alone, alone);
    expect_no_more();
}

static void of_locks(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    call exclusive = BY(0, MPI_Win_lock, MPI_LOCK_EXCLUSIVE, 1, 0);
    call unchecked = BY(2, MPI_Win_lock, MPI_LOCK_SHARED, 1, MPI_MODE_NOCHECK);
    window_barrier(w);
    if (w->rank != 1)
        MPI_Win_unlock(1, w->win);
    reports_after(w);
    expect_report(ASSERTION, "can lock rank 1 at once", exclusive, unchecked);
    expect_no_more();
}

static void of_posts(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    MPI_Group group = w->rank == 1 ? group_without(w, 1) : group_of_rank(w, 1);
    call post = BY(1, MPI_Win_post, group, MPI_MODE_NOCHECK);
    call plain = BY(0, MPI_Win_start, group, 0);
    call early = BY(2, MPI_Win_start, group, MPI_MODE_NOCHECK);
    (w->rank == 1 ? MPI_Win_wait : MPI_Win_complete)(w->win);
    MPI_Group_free(&group);
    reports_after(w);
    expect_report(ASSERTION, "only one asserts", post, plain);
    expect_report(ASSERTION, "nothing puts the post first", post, early);
    expect_no_more();
}

static void of_hints(enum flavour flavour)
{
    MPI_Info info = info_of("no_locks", "true", "acc_single_intrinsic", "true", NULL);
    struct window *w =
        window_make_with((struct window_spec){.flavour = flavour, .size = 64, .info = info});
    static const int pair[2];
    MPI_Info_free(&info);
    MPI_Win_fence(0, w->win);
    call wide = DATA_BY(0, 1, MPI_Accumulate, pair, 2, MPI_INT, AT(1, 0), 2, MPI_INT, MPI_SUM);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    call lock = BY(2, MPI_Win_lock, MPI_LOCK_SHARED, 1, 0);
    BY(2, MPI_Win_unlock, 1);
    reports_after(w);
    expect_report(PROMISE, "acc_single_intrinsic", wide, wide);
    expect_report(PROMISE, "no_locks", lock, lock);
    expect_no_more();
}

static void unmapped_too_soon(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    void *page = mmap(NULL, 4 * KIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(page != MAP_FAILED, "cannot map a page");
    MPI_Win_attach(w->win, page, 4 * KIB);
    if (w->rank == 1)
        munmap(page, 4 * KIB);
    call detach = {"MPI_Win_detach", __FILE__, 1, __LINE__ + 1};
    MPI_Win_detach(w->win, page);
    reports_after(w);
    expect_report("unmapped window memory", "", detach, detach);
    expect_no_more();
}

static void left_open(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    call lock = BY(2, MPI_Win_lock, MPI_LOCK_SHARED, 1, 0);
    reports_after(w);
    expect_report("an epoch left open", "Call MPI_Win_unlock", lock, lock);
    expect_no_more();
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(of_fences, ON_CREATED),         SCENARIO(of_locks, ON_ALLOCATED),
        SCENARIO(of_posts, ON_CREATED),          SCENARIO(of_hints, ON_ALLOCATED),
        SCENARIO(unmapped_too_soon, ON_DYNAMIC), SCENARIO(left_open, ON_CREATED),
    };
    test_start(&argc, &argv);
    reports_start();
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}

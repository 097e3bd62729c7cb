/* Windows on a communicator merged from parents and the children that they spawn. */
#include "support/scenario.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    CHILDREN = 2,
    MAX_WORDS = 64
};

static MPI_Comm family;

static bool is_inherited(const char *variable)
{
    static const char *const prefixes[] = {"RDMAX_", "ASAN_", "LSAN_", "UBSAN_", "LD_PRELOAD="};
    for (int i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(variable, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* The launcher sets some variables inside each rank, so the children get the test's own in the same
 * way. Finding the plug-in is left to rdmax. */
static MPI_Comm spawn_children(void)
{
    char program[PATH_MAX] = "", *words[MAX_WORDS] = {NULL};
    int count = 0;
    MPI_Comm children;
    require(readlink("/proc/self/exe", program, sizeof program - 1) > 0, "no program name");
    for (char **variable = environ; *variable; variable++) {
        require(count < MAX_WORDS - 2, "too many variables");
        if (is_inherited(*variable))
            words[count++] = *variable;
    }
    words[count] = program;
    MPI_Comm_spawn("env", words, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    return children;
}

static void ring_of_parents_and_children(enum flavour flavour)
{
    struct window *w =
        window_make_with((struct window_spec){.flavour = flavour, .size = 70000, .comm = family});
    MPI_Win_lock_all(0, w->win);
    for (int target = 0; target < w->ranks; target++)
        word_fetch(w, target, 0, MPI_SUM, 1);
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    check_equal(own_words(w)[0], w->ranks);
    check_ring(w, w->size, 1);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(ring_of_parents_and_children, ON_ALL)};
    MPI_Comm others;
    test_start(&argc, &argv);
    MPI_Comm_get_parent(&others);
    bool is_child = others != MPI_COMM_NULL;
    if (!is_child)
        others = spawn_children();
    MPI_Intercomm_merge(others, is_child, &family);
    MPI_Comm_free(&others);
    test_widen(family);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}

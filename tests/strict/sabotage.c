#include "sabotage.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int caught, real_stderr;

int sabotage_set(const char *name, int value)
{
    char full[64];
    int index, count, old;
    MPI_T_cvar_handle handle;
    snprintf(full, sizeof full, "btl_strict_%s", name);
    require(MPI_T_cvar_get_index(full, &index) == MPI_SUCCESS &&
                MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) == MPI_SUCCESS,
            "there is no %s: is btl/strict loaded?", full);
    require(MPI_T_cvar_read(handle, &old) == MPI_SUCCESS &&
                MPI_T_cvar_write(handle, &value) == MPI_SUCCESS,
            "%s cannot be set", full);
    MPI_T_cvar_handle_free(&handle);
    return old;
}

void complaints_catch(void)
{
    caught = memfd_create("stderr", 0);
    real_stderr = dup(STDERR_FILENO);
    require(caught >= 0 && real_stderr >= 0 && dup2(caught, STDERR_FILENO) >= 0,
            "standard error cannot be caught");
}

int complaints_count(const char *word)
{
    char text[4000] = "";
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    require(pread(caught, text, sizeof text - 1, 0) >= 0, "standard error was not caught");
    close(caught);
    int count = 0;
    for (const char *at = text; (at = strstr(at, "rdmax:")); at++)
        count++;
    if (count > 0)
        check(strstr(text, word), "the message lacks \"%s\": %s", word, text);
    else
        fputs(text, stderr);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return count;
}

void check_window_works(struct window *w)
{
    char data[256];
    require(w->size >= sizeof data, "the window is too small for this check");
    fill_pattern(data, sizeof data, (uint64_t)w->rank);
    check_class(MPI_Win_fence(0, w->win), MPI_SUCCESS);
    check_class(MPI_Put(data, sizeof data, MPI_BYTE, w->next, window_disp(w, w->next, 0),
                        sizeof data, MPI_BYTE, w->win),
                MPI_SUCCESS);
    check_class(MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win), MPI_SUCCESS);
    check_pattern(w->base, sizeof data, (uint64_t)w->previous);
}

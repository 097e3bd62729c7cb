/* A program with no window, which prints what it holds. guest.sh compares that with and without
 * rdmax. While it communicates, the plug-in's code cannot be run, so it can take no time either. */
#include "support/support.h"
#include "support/usage.h"

#include <dirent.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLUGIN "mca_osc_rdmax.so"

typedef int fork_registrar(void (*)(void), void (*)(void), void (*)(void), void *);

static int fork_handlers;

/* What pthread_atfork calls. */
__attribute__((visibility("default"))) int
__register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *library)
{
    fork_handlers++;
    return ((fork_registrar *)dlsym(RTLD_NEXT, "__register_atfork"))(prepare, parent, child,
                                                                     library);
}

static void print_folder(const char *path, const char *what)
{
    DIR *folder = opendir(path);
    require(folder, "cannot list %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[256] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) < 0)
            *target = '\0';
        printf("holds: %s %s\n", what, target);
    }
    closedir(folder);
}

/* Prints the named mappings but the plug-in's, and finds the code of that. */
static void read_mappings(bool print, char **code, size_t *code_size)
{
    char line[4096], *rest;
    FILE *file = fopen("/proc/self/maps", "r");
    require(file, "cannot read /proc/self/maps");
    while (fgets(line, sizeof line, file)) {
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (strstr(line, PLUGIN) && !strncmp(rest, " r-x", 4)) {
            *code = (char *)start;
            *code_size = end - start;
        } else if (print && strchr(line, '/') && !strstr(line, PLUGIN)) {
            printf("holds: mapping %s", strchr(line, '/'));
        }
    }
    fclose(file);
}

static void communicate(void)
{
    static char sent[1 << 20], received[sizeof sent];
    int next = (world_rank + 1) % world_ranks, flag, sum;
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    for (int bytes = 1; bytes <= LENGTH(sent); bytes *= 4)
        MPI_Sendrecv(sent, bytes, MPI_BYTE, next, 0, received, bytes, MPI_BYTE, MPI_ANY_SOURCE, 0,
                     copy, MPI_STATUS_IGNORE);
    for (int i = 0; i < 1000; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 1, copy, &flag, MPI_STATUS_IGNORE);
    MPI_Allreduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, copy);
    check_equal(sum, world_ranks * (world_ranks - 1) / 2);
    MPI_Comm_free(&copy);
}

static void print_holdings(char **environment_before)
{
    char *code;
    size_t code_size;
    print_folder("/proc/self/task", "thread");
    print_folder("/proc/self/fd", "descriptor");
    read_mappings(true, &code, &code_size);
    printf("holds: fork handlers %.*s\n", fork_handlers, "||||||||||||||||||||");
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction action;
        if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL)
            printf("holds: handler of %s\n", strsignal(number));
    }
    for (char **variable = environ; *variable; variable++) {
        char **old = environment_before;
        while (*old && *old != *variable)
            old++;
        if (!*old)
            printf("holds: variable %.*s\n", (int)strcspn(*variable, "="), *variable);
    }
}

int main(int argc, char **argv)
{
    static char *environment_before[4096];
    for (int i = 0; environ[i] && i < LENGTH(environment_before) - 1; i++)
        environment_before[i] = environ[i];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_ranks);

    char *code = NULL, *block;
    size_t code_size = 0;
    read_mappings(false, &code, &code_size);
    require(!code || !mprotect(code, code_size, PROT_READ), "cannot protect the plug-in");
    communicate();
    require(!code || !mprotect(code, code_size, PROT_READ | PROT_EXEC), "cannot restore it");

    MPI_Alloc_mem((MPI_Aint)MIB, MPI_INFO_NULL, (void *)&block);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        printf("rdmax is %s\n", code ? "loaded" : "absent");
        print_holdings(environment_before);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Free_mem(block);
    MPI_Finalize();
    if (world_rank == 0 && !test_failures())
        puts("ok");
    return test_failures() != 0;
}

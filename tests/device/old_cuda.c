/* Device memory on Open MPI 4.1, whose support for CUDA is two functions. This program stands in
 * for them and for the driver, with memory that the CPU cannot touch. */
#include "device/guarded.h"
#include "support/scenario.h"

#include <string.h>
#include <sys/mman.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    WORDS = 50000
};

static char *device;

static bool is_on_device(const void *address)
{
    return device && (uintptr_t)address - (uintptr_t)device < GUARDED_DISTANCE;
}

static void *real(const void *address)
{
    return (char *)address + (is_on_device(address) ? GUARDED_DISTANCE : 0);
}

EXPORTED int cuCtxGetCurrent(void **context)
{
    *context = device;
    return 0;
}

EXPORTED bool opal_cuda_check_bufs(char *dest, char *src)
{
    return is_on_device(dest) || is_on_device(src);
}

EXPORTED void *opal_cuda_memcpy_sync(void *dest, const void *src, size_t size)
{
    memcpy(real(dest), real(src), size);
    return dest;
}

static void windows_and_buffers_on_a_device(enum flavour flavour)
{
    int64_t *memory = (int64_t *)device, *source = memory + WORDS, *result = source + WORDS;
    int64_t *real_memory = real(memory), *real_source = real(source), *real_result = real(result);
    for (int i = 0; i < WORDS; i++) {
        real_memory[i] = 7;
        real_source[i] = i;
    }
    struct window *w =
        window_make_with((struct window_spec){flavour, WORDS * sizeof *memory, .memory = memory});
    check_info(w->win, "rdmax_device_memory", "staged");
    MPI_Aint start = word_disp(w, w->next, 0);
    MPI_Win_fence(0, w->win);
    MPI_Get_accumulate(source, WORDS, MPI_INT64_T, result, WORDS, MPI_INT64_T, w->next, start,
                       WORDS, MPI_INT64_T, MPI_SUM, w->win);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < WORDS && check_equal(real_result[i], 7); i++)
        check_equal(real_memory[i], 7 + i);
    MPI_Win_fence(0, w->win);
    MPI_Put(source, WORDS, MPI_INT64_T, w->next, start, WORDS, MPI_INT64_T, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_bytes(real_memory, real_source, WORDS * sizeof *memory);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(windows_and_buffers_on_a_device, ON_CREATED | ON_DYNAMIC),
    };
    device = mmap(NULL, 2 * GUARDED_DISTANCE, PROT_NONE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (device == MAP_FAILED || mprotect(real(device), 4 * MIB, PROT_READ | PROT_WRITE))
        return 1;
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}

#include "observe/check/caller.h"

#include <dlfcn.h>
#include <unwind.h>

/* Unwinding costs more than all else that checks a small operation. So where a call leaves its
 * return address at the top of its frame, the sizes of MPI's frames are learnt once. */
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
enum {
    FRAMES_ARE_REGULAR = true
};
#else
enum {
    FRAMES_ARE_REGULAR = false
};
#endif

typedef struct {
    bool is_in_mpi;
    size_t words; /* from this return address to the next; 0 until that is known */
} frame;

typedef struct {
    uint64_t address, stack;
    frame *inner;
} unwinding;

static opal_hash_table_t *frames; /* by return address */

static bool is_in_mpi(uint64_t address)
{
    static const char *const prefixes[] = {"mca_", "libmpi.", "libmpi_", "libopen-",
                                           "libopen_mpi."};
    Dl_info found;
    if (!dladdr(rx_pointer(address), &found))
        return false;
    for (size_t i = 0; i < RX_COUNT_OF(prefixes); i++) {
        if (!strncmp(basename(found.dli_fname), prefixes[i], strlen(prefixes[i])))
            return true;
    }
    return false;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
    unwinding *at = argument;
    uint64_t address = _Unwind_GetIP(context), stack = _Unwind_GetCFA(context);
    frame *known = rx_map_get(frames, address);
    if (!known) {
        rx_map_set(&frames, address, known = rx_check_allocate(sizeof *known));
        known->is_in_mpi = is_in_mpi(address);
    }
    if (at->inner)
        at->inner->words = (stack - at->stack) / sizeof(uint64_t);
    *at = (unwinding){address, stack, known};
    return known->is_in_mpi ? _URC_NO_REASON : _URC_END_OF_STACK;
}

RX_NOINLINE uint64_t rx_caller(void)
{
    const uint64_t *slot = (const uint64_t *)__builtin_frame_address(0) + 1;
    const frame *known = FRAMES_ARE_REGULAR ? rx_map_get(frames, *slot) : NULL;
    for (; known && known->is_in_mpi && known->words; known = rx_map_get(frames, *slot))
        slot += known->words;
    if (known && !known->is_in_mpi)
        return *slot;
    unwinding at = {0};
    _Unwind_Backtrace(visit, &at);
    return at.address;
}

void rx_callers_forget(void)
{
    rx_map_clear(&frames, free);
}

#include "observe/check/caller.h"

#include <dlfcn.h>
#include <unwind.h>

/* Unwinding costs more than all else that checks a small operation. So where a call leaves its
 * return address at the top of its frame, the sizes of MPI's frames are learnt once, and so is
 * where the return addresses of each stack above them lie. */
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
enum {
    FRAMES_ARE_REGULAR = true
};
#else
enum {
    FRAMES_ARE_REGULAR = false
};
#endif

enum {
    MOST_KNOWN_STACKS = 64 /* for one return address */
};

typedef struct known_stack {
    struct known_stack *next;
    rx_stack stack;
    const uint64_t *slots[RX_STACK_FRAMES];
} known_stack;

typedef struct {
    rx_code_owner owner;
    size_t words;        /* in MPI: from this return address to the next; 0 until that is known */
    known_stack *stacks; /* elsewhere: those that start here */
    unsigned stack_count;
} frame;

typedef struct {
    known_stack found;
    unsigned count;
    frame *inner;
    const uint64_t *inner_slot;
} unwinding;

static rx_map *frames; /* by return address */

static rx_code_owner find_owner(uint64_t address)
{
    static const char *const prefixes[] = {"mca_",         "libmpi.",     "libmpi_",    "libopen-",
                                           "libopen_mpi.", "librdmax.",   "libucp.",    "libuct",
                                           "libucs.",      "libibverbs.", "libfabric.", "libevent"};
    Dl_info found;
    const char *name = dladdr(rx_pointer(address), &found) ? basename(found.dli_fname) : "";
    for (size_t i = 0; i < RX_COUNT_OF(prefixes); i++) {
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return RX_CODE_OF_MPI;
    }
    return strncmp(name, "libc.so", strlen("libc.so")) ? RX_CODE_OF_PROGRAM : RX_CODE_OF_LIBC;
}

static frame *frame_of(uint64_t address)
{
    frame *known = rx_map_get(frames, address);
    if (!known) {
        rx_map_set(&frames, address, known = rx_check_allocate(sizeof *known));
        known->owner = find_owner(address);
    }
    return known;
}

rx_code_owner rx_owner_of_code(uint64_t return_address)
{
    return frame_of(return_address)->owner;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
    unwinding *self = argument;
    uint64_t address = _Unwind_GetIP(context);
    const uint64_t *slot = (const uint64_t *)rx_pointer(_Unwind_GetCFA(context)) - 1;
    frame *known = frame_of(address);
    if (!self->count && self->inner)
        self->inner->words = (size_t)(slot - self->inner_slot);
    self->inner = known;
    self->inner_slot = slot;
    if (!self->count && known->owner == RX_CODE_OF_MPI)
        return _URC_NO_REASON;
    if (!address || (self->count && known->owner == RX_CODE_OF_LIBC))
        return _URC_END_OF_STACK;
    self->found.stack.addresses[self->count] = address;
    self->found.slots[self->count++] = slot;
    return self->count < RX_STACK_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* A slot is read only once the frame below it has matched, and so lies on the live stack. */
static bool is_current(const known_stack *known, const uint64_t *first_slot)
{
    if (known->slots[0] != first_slot)
        return false;
    for (int i = 1; i < RX_STACK_FRAMES && known->slots[i]; i++) {
        if (*known->slots[i] != known->stack.addresses[i])
            return false;
    }
    return true;
}

static void remember(const known_stack *found)
{
    frame *first = frame_of(found->stack.addresses[0]);
    if (first->stack_count == MOST_KNOWN_STACKS)
        return;
    known_stack *copy = memcpy(rx_check_allocate(sizeof *copy), found, sizeof *copy);
    copy->next = first->stacks;
    first->stacks = copy;
    first->stack_count++;
}

RX_NOINLINE rx_stack rx_caller(void)
{
    const uint64_t *slot = (const uint64_t *)__builtin_frame_address(0) + 1;
    const frame *known = FRAMES_ARE_REGULAR ? rx_map_get(frames, *slot) : NULL;
    for (; known && known->words; known = rx_map_get(frames, *slot))
        slot += known->words;
    for (const known_stack *each = known ? known->stacks : NULL; each; each = each->next) {
        if (is_current(each, slot))
            return each->stack;
    }
    unwinding fresh = {0};
    _Unwind_Backtrace(visit, &fresh);
    if (FRAMES_ARE_REGULAR && fresh.count)
        remember(&fresh.found);
    return fresh.found.stack;
}

static void delete_frame(void *value)
{
    frame *self = value;
    for (known_stack *next; self->stacks; self->stacks = next) {
        next = self->stacks->next;
        free(self->stacks);
    }
    free(self);
}

void rx_callers_forget(void)
{
    rx_map_clear(&frames, delete_frame);
}

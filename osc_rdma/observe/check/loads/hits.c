#include "observe/check/loads/hits.h"

#include <dlfcn.h>
#include <unwind.h>

#include "core/clock.h"
#include "observe/check/loads/pauses.h"

enum {
    ROOM = 8192,
    ALLOWANCE = 20000,
    NANOSECONDS_FOR_A_HIT = 100000,
    LEAST_TO_BEGIN = 256,
    COPY_CODE_BYTES = 2048
};

typedef struct {
    rx_hit hit;
    _Atomic bool is_ready;
} place;

/* A ring. Handlers of any thread add to it, and the holder of the checker's mutex takes. */
static struct {
    place *places;
    rx_word added, taken, time;
    _Atomic pthread_t last_thread;
    _Atomic int64_t budget;
    uint64_t paid_until;
    uint64_t copy_code[3];
} self;

typedef struct {
    rx_stack *stack;
    int count;
    bool has_run;
} unwinding;

/* Collects the stack from the interrupted frame on, leaving out the handler's. Each entry points
 * one past a byte of its instruction, as a return address does. */
static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
    unwinding *at = argument;
    int is_interrupted;
    uint64_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    if (at->count || is_interrupted)
        at->stack->addresses[at->count++] = address + (is_interrupted && !at->has_run);
    return at->count < RX_STACK_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void rx_hits_start(void)
{
    static const char *const names[] = {"memcpy", "memmove", "memset"};
    self.places = rx_check_allocate(ROOM * sizeof *self.places);
    self.budget = ALLOWANCE;
    self.paid_until = rx_nanoseconds();
    for (size_t i = 0; i < RX_COUNT_OF(names); i++)
        self.copy_code[i] = rx_address(dlsym(RTLD_DEFAULT, names[i]));
    /* The unwinder's first run is not safe in a handler. */
    _Unwind_Backtrace(visit, &(unwinding){.stack = &(rx_stack){{0}}});
}

void rx_hits_stop(void)
{
    free(self.places);
    memset(&self, 0, sizeof self);
}

/* Gives the hit the present time. False if the ring is full. */
static bool add(const rx_hit *hit)
{
    uint64_t number = self.added;
    do {
        if (number - self.taken >= ROOM)
            return false;
    } while (!atomic_compare_exchange_weak(&self.added, &number, number + 1));
    place *own = &self.places[number % ROOM];
    own->hit = *hit;
    own->hit.time = self.time;
    own->is_ready = true;
    return true;
}

bool rx_hit_record(uint64_t address, rx_hit_kind kind, bool has_run)
{
    if (self.budget <= 0)
        return false;
    self.budget--;
    rx_hit hit = {.address = address, .kind = kind};
    _Unwind_Backtrace(visit, &(unwinding){&hit.stack, 0, has_run});
    self.last_thread = pthread_self();
    if (!add(&hit))
        return false;
    rx_pause_at_access(&hit);
    return true;
}

bool rx_hits_are_waiting(void)
{
    return self.added != self.taken;
}

bool rx_hits_of_others_are_waiting(void)
{
    return rx_hits_are_waiting() && !pthread_equal(self.last_thread, pthread_self());
}

uint64_t rx_hits_so_far(void)
{
    return self.added;
}

void rx_hits_set_time(uint64_t time)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    rx_hit held;
    self.time = time;
    if (rx_paused_access(&held))
        add(&held);
}

/* The C library's string functions read beyond their strings, but its copies keep to their bytes.
 */
static bool is_in_a_copy(uint64_t address)
{
    for (size_t i = 0; i < RX_COUNT_OF(self.copy_code); i++) {
        if (address - self.copy_code[i] < COPY_CODE_BYTES)
            return true;
    }
    return false;
}

/* Leaves only the program's frames, and gives whether the access is the program's. */
static bool keep_own_frames(rx_stack *stack)
{
    rx_stack own = {0};
    int count = 0;
    for (int i = 0; i < RX_STACK_FRAMES && stack->addresses[i]; i++) {
        rx_code_owner owner = rx_owner_of_code(stack->addresses[i]);
        if (owner == RX_CODE_OF_MPI ||
            (owner == RX_CODE_OF_LIBC && !i && !is_in_a_copy(stack->addresses[i])))
            return false;
        if (owner == RX_CODE_OF_LIBC && count)
            break;
        if (owner == RX_CODE_OF_PROGRAM)
            own.addresses[count++] = stack->addresses[i];
    }
    *stack = own;
    return count;
}

/* A place that is not ready is being written by another thread's handler. That never blocks, so the
 * wait is short. */
bool rx_hit_take(rx_hit *hit, uint64_t so_far)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    while (self.taken < rx_min(so_far, self.added)) {
        place *oldest = &self.places[self.taken % ROOM];
        for (unsigned turns = 0; !oldest->is_ready;)
            rx_relax(&turns);
        *hit = oldest->hit;
        oldest->is_ready = false;
        self.taken++;
        if (keep_own_frames(&hit->stack))
            return true;
    }
    return false;
}

void rx_hits_charge(void)
{
    self.budget--;
}

bool rx_hits_are_affordable(void)
{
    uint64_t earned = (rx_nanoseconds() - self.paid_until) / NANOSECONDS_FOR_A_HIT;
    self.paid_until += earned * NANOSECONDS_FOR_A_HIT;
    self.budget += (int64_t)rx_min(earned, (uint64_t)(ALLOWANCE - self.budget));
    return self.budget >= LEAST_TO_BEGIN;
}

#include "core/fiber.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "core/mutex.h"

/* A BTL may run any of the host's callbacks from inside a post. Only touched pages take memory. */
enum {
    STACK_BYTES = 256 * 1024,
    GUARD_BYTES = 64 * 1024
};

/* Lies above its stack, in the same mapping. */
struct rx_fiber {
    ucontext_t own, caller;
    void (*body)(void *);
    void *argument;
    bool returned;
    /* The sanitizers' notes on the two stacks. */
    void *own_note, *caller_note;
    const void *caller_stack;
    size_t caller_bytes;
};

enum {
    MAPPING_BYTES = GUARD_BYTES + STACK_BYTES + sizeof(rx_fiber)
};

static rx_fiber *_Atomic spare;
static rx_word resumed; /* spares most waits the cost of thread-local storage */
static _Thread_local rx_fiber *current;

static char *stack_of(rx_fiber *self)
{
    return (char *)self - STACK_BYTES;
}

/* The sanitizers must be told of each change of stack. */
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/common_interface_defs.h>
#define NOTE_ENTERING(f) __sanitizer_start_switch_fiber(&(f)->caller_note, stack_of(f), STACK_BYTES)
#define NOTE_ENTERED(f)                                                                            \
    __sanitizer_finish_switch_fiber((f)->own_note, &(f)->caller_stack, &(f)->caller_bytes)
#define NOTE_LEAVING(f)                                                                            \
    __sanitizer_start_switch_fiber(&(f)->own_note, (f)->caller_stack, (f)->caller_bytes)
#define NOTE_LEFT(f) __sanitizer_finish_switch_fiber((f)->caller_note, NULL, NULL)
#define NOTE_FREEING(f) (void)0
#elif defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#define NOTE_ENTERING(f)                                                                           \
    ((f)->caller_note = __tsan_get_current_fiber(),                                                \
     (f)->own_note = (f)->own_note ? (f)->own_note : __tsan_create_fiber(0),                       \
     __tsan_switch_to_fiber((f)->own_note, 0))
#define NOTE_ENTERED(f) (void)0
#define NOTE_LEAVING(f) __tsan_switch_to_fiber((f)->caller_note, 0)
#define NOTE_LEFT(f) (void)0
#define NOTE_FREEING(f) __tsan_destroy_fiber((f)->own_note)
#else
#define NOTE_ENTERING(f) (void)0
#define NOTE_ENTERED(f) (void)0
#define NOTE_LEAVING(f) (void)0
#define NOTE_LEFT(f) (void)0
#define NOTE_FREEING(f) (void)0
#endif

static void leave(rx_fiber *self)
{
    NOTE_LEAVING(self);
    swapcontext(&self->own, &self->caller);
    NOTE_ENTERED(self);
}

/* A spare waits at the end of this loop for its next body. */
static void run(void)
{
    rx_fiber *self = current;
    NOTE_ENTERED(self);
    for (;;) {
        self->body(self->argument);
        self->returned = true;
        leave(self);
    }
}

static rx_fiber *make(void)
{
    char *mapping = mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    mprotect(mapping, GUARD_BYTES, PROT_NONE);
    rx_fiber *volatile self = (rx_fiber *)(mapping + GUARD_BYTES + STACK_BYTES);
    getcontext(&self->own);
    self->own.uc_stack = (stack_t){.ss_sp = stack_of(self), .ss_size = STACK_BYTES};
    makecontext(&self->own, run, 0);
    return self;
}

static void destroy(rx_fiber *self)
{
    if (!self)
        return;
    NOTE_FREEING(self);
    munmap(stack_of(self) - GUARD_BYTES, MAPPING_BYTES);
}

rx_fiber *rx_fiber_new(void (*body)(void *), void *argument)
{
    rx_fiber *self = atomic_exchange(&spare, NULL);
    if (!self)
        self = make();
    if (self) {
        self->body = body;
        self->argument = argument;
        self->returned = false;
    }
    return self;
}

bool rx_fiber_resume(rx_fiber *fiber)
{
    rx_fiber *outer = current;
    current = fiber;
    rx_count(&resumed, 1);
    /* A context brings its own signal mask, which must not unblock what this thread has blocked. */
    sigfillset(&fiber->own.uc_sigmask);
    for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *fault; fault++)
        sigdelset(&fiber->own.uc_sigmask, *fault);
    NOTE_ENTERING(fiber);
    swapcontext(&fiber->caller, &fiber->own);
    NOTE_LEFT(fiber);
    rx_count(&resumed, -1);
    current = outer;
    if (!fiber->returned)
        return false;
    destroy(atomic_exchange(&spare, fiber));
    return true;
}

bool rx_fiber_is_running(void)
{
    return atomic_load_explicit(&resumed, memory_order_relaxed) && current;
}

void rx_fiber_yield(void)
{
    RX_ASSERT_OUTSIDE(RX_IN_MUTEX);
    leave(current);
}

void rx_fiber_trim(void)
{
    destroy(atomic_exchange(&spare, NULL));
}

#include "observe/check/loads/signals.h"

#include <errno.h>
#include <signal.h>
#include <ucontext.h>

#include "observe/check/loads/pages.h"
#include "observe/check/loads/watchpoints.h"

enum {
    TRAP_OF_PERF = 6,    /* an si_code that the C library may not know yet */
    PAGES_OF_A_STEP = 32 /* one instruction may touch several */
};

static const int borrowed_signals[] = {SIGSEGV, SIGTRAP};
static struct sigaction programs_actions[RX_COUNT_OF(borrowed_signals)];
static bool is_borrowed;
static atomic_flag is_changing = ATOMIC_FLAG_INIT; /* a spin lock, which handlers take too */

/* The pages that are lent to the instruction that this thread is stepping over. */
static _Thread_local struct {
    uint64_t addresses[PAGES_OF_A_STEP];
    int count;
} lent;
static _Atomic int stepping_threads;

#ifdef __x86_64__

bool rx_signals_can_watch(void)
{
    return true;
}

static void set_stepping(ucontext_t *thread, bool steps)
{
    const greg_t trap_flag = 0x100;
    greg_t *flags = &thread->uc_mcontext.gregs[REG_EFL];
    *flags = steps ? *flags | trap_flag : *flags & ~trap_flag;
}

static bool fault_is_a_store(const ucontext_t *thread)
{
    return thread->uc_mcontext.gregs[REG_ERR] & 2;
}

static int first_argument(const ucontext_t *thread)
{
    return (int)thread->uc_mcontext.gregs[REG_RDI];
}

#else

bool rx_signals_can_watch(void)
{
    return false;
}

#define set_stepping(thread, steps) ((void)(thread))
#define fault_is_a_store(thread) false
#define first_argument(thread) 0

#endif

static void begin_change(void)
{
    for (unsigned turns = 0; atomic_flag_test_and_set(&is_changing);)
        rx_relax(&turns);
}

static void end_step(ucontext_t *thread)
{
    if (!lent.count)
        return;
    set_stepping(thread, false);
    while (lent.count)
        rx_page_close(lent.addresses[--lent.count]);
    stepping_threads--;
}

static bool handle_fault(uint64_t address, ucontext_t *thread)
{
    if (!rx_page_is_in_an_alias(address))
        return false;
    /* The page stays closed to other threads while this one is paused. */
    bool is_recorded =
        rx_hit_record(address, fault_is_a_store(thread) ? RX_HIT_STORE : RX_HIT_LOAD, false);
    bool is_lent = rx_page_open(address);
    if (!is_recorded) {
        rx_pages_open_all();
    } else if (is_lent && lent.count < PAGES_OF_A_STEP) {
        stepping_threads += !lent.count;
        lent.addresses[lent.count++] = address;
        set_stepping(thread, true);
    }
    return true;
}

/* A step and a watchpoint may end on one instruction, and then raise one signal. */
static bool handle_trap(const siginfo_t *info, ucontext_t *thread)
{
    bool was_stepping = lent.count;
    end_step(thread);
    if (info->si_code != TRAP_OF_PERF)
        return was_stepping && info->si_code == TRAP_TRACE;
    uint64_t mark; /* si_perf_data, which follows the address */
    memcpy(&mark, (const char *)&info->si_addr + sizeof info->si_addr, sizeof mark);
    rx_trap trap = rx_watchpoint_hit(mark, rx_address(info->si_addr));
    if (trap == RX_TRAP_SIGACTION &&
        (first_argument(thread) == SIGSEGV || first_argument(thread) == SIGTRAP))
        rx_signals_give_back();
    return trap != RX_TRAP_FOREIGN;
}

/* A fault comes again by itself once the handler returns. Any other signal must be raised anew. */
static void on_signal(int number, siginfo_t *info, void *thread)
{
    int saved_errno = errno;
    bool is_fault = number == SIGSEGV && info->si_code > 0;
    bool is_ours = number == SIGTRAP ? handle_trap(info, thread)
                                     : is_fault && handle_fault(rx_address(info->si_addr), thread);
    if (!is_ours) {
        end_step(thread);
        rx_signals_give_back();
    }
    if (!is_ours && !is_fault)
        (void)raise(number);
    errno = saved_errno;
}

/* A handler that the program has installed since takes the place of the one that we had saved. */
static void borrow(void)
{
    for (size_t i = 0; i < RX_COUNT_OF(borrowed_signals); i++) {
        struct sigaction found, own = {.sa_sigaction = on_signal};
        sigaction(borrowed_signals[i], NULL, &found);
        if (found.sa_sigaction == on_signal)
            continue;
        programs_actions[i] = found;
        own.sa_flags = SA_SIGINFO | SA_RESTART | (found.sa_flags & SA_ONSTACK);
        sigfillset(&own.sa_mask);
        sigaction(borrowed_signals[i], &own, NULL);
    }
    is_borrowed = true;
}

void rx_signals_watch(bool pages)
{
    begin_change();
    if (!is_borrowed || !rx_watchpoints_guard_sigaction())
        borrow();
    rx_watchpoints_enable();
    if (pages)
        rx_pages_close_all();
    atomic_flag_clear(&is_changing);
}

void rx_signals_give_back(void)
{
    begin_change();
    rx_watchpoints_disable();
    rx_pages_open_all();
    for (unsigned turns = 0; stepping_threads;)
        rx_relax(&turns);
    for (size_t i = 0; is_borrowed && i < RX_COUNT_OF(borrowed_signals); i++) {
        struct sigaction found;
        sigaction(borrowed_signals[i], NULL, &found);
        if (found.sa_sigaction == on_signal)
            sigaction(borrowed_signals[i], &programs_actions[i], NULL);
    }
    is_borrowed = false;
    atomic_flag_clear(&is_changing);
}

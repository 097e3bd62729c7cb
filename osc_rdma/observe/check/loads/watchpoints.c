#include "observe/check/loads/watchpoints.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    DATA_POINTS = 3,
    GUARD = DATA_POINTS,
    POINTS,
    HITS_AT_A_TIME = 16, /* after which a watchpoint rests until the next enabling */
    FIRST_MARK = 0x72646d00
};

typedef struct {
    const void *owner;
    uint64_t address, bytes;
    int descriptor;
    rx_watch_purpose purpose;
    unsigned type;
    _Atomic bool is_enabled;
    _Atomic unsigned hits;
} point;

static point points[POINTS];
static int open_count;

#ifdef PERF_ATTR_SIZE_VER7

static struct perf_event_attr attributes_of(const point *self, bool disabled)
{
    return (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                    .size = sizeof(struct perf_event_attr),
                                    .sample_period = 1,
                                    .disabled = disabled,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .remove_on_exec = 1,
                                    .sigtrap = 1,
                                    .bp_type = self->type,
                                    .bp_addr = self->address,
                                    .bp_len = self->bytes,
                                    .sig_data = FIRST_MARK + (uint64_t)(self - points)};
}

#else /* Headers from before Linux 5.13. The kernel refuses this. */

static struct perf_event_attr attributes_of(const point *self, bool disabled)
{
    return (struct perf_event_attr){.type = PERF_TYPE_MAX, .config = self->type + disabled};
}

#endif

bool rx_watchpoints_open(void)
{
    uint64_t sigaction_code = rx_address(dlsym(RTLD_DEFAULT, "__sigaction"));
    for (; open_count < POINTS; open_count++) {
        point *self = &points[open_count];
        *self = (point){.address = open_count == GUARD ? sigaction_code : rx_address(points),
                        .bytes = sizeof(long),
                        .type = open_count == GUARD ? HW_BREAKPOINT_X : HW_BREAKPOINT_W};
        struct perf_event_attr attributes = attributes_of(self, true);
        self->descriptor =
            (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
        if (self->descriptor < 0) {
            int error = errno;
            rx_watchpoints_close();
            errno = error;
            return false;
        }
    }
    return true;
}

void rx_watchpoints_close(void)
{
    while (open_count)
        close(points[--open_count].descriptor);
}

static void disable(point *self)
{
    if (atomic_exchange(&self->is_enabled, false))
        ioctl(self->descriptor, PERF_EVENT_IOC_DISABLE, 0);
}

static void enable(point *self)
{
    self->hits = 0;
    if (self->is_enabled)
        return;
    struct perf_event_attr attributes = attributes_of(self, false);
    rx_hits_charge();
    self->is_enabled = !ioctl(self->descriptor, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attributes);
}

void rx_watchpoint_set(const void *owner, uint64_t low, uint64_t high, rx_watch_purpose purpose)
{
    point *least = points;
    for (point *each = points; each < points + DATA_POINTS; each++)
        least = each->purpose < least->purpose ? each : least;
    if (!open_count || least->purpose >= purpose)
        return;
    disable(least);
    least->owner = owner;
    least->purpose = purpose;
    least->type = purpose == RX_WATCH_ORIGIN ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW;
    least->address = low;
    least->bytes = HW_BREAKPOINT_LEN_8;
    while (low % least->bytes || least->bytes > high - low)
        least->bytes /= 2;
}

void rx_watchpoints_clear(const void *owner)
{
    for (point *each = points; open_count && each < points + DATA_POINTS; each++) {
        if (each->purpose && each->owner == owner) {
            disable(each);
            each->purpose = RX_WATCH_NOTHING;
        }
    }
}

void rx_watchpoints_enable(void)
{
    for (int i = 0; i < open_count; i++) {
        if (i == GUARD || points[i].purpose)
            enable(&points[i]);
    }
}

void rx_watchpoints_disable(void)
{
    for (int i = 0; i < open_count; i++)
        disable(&points[i]);
}

bool rx_watchpoints_guard_sigaction(void)
{
    return open_count && points[GUARD].is_enabled;
}

rx_trap rx_watchpoint_hit(uint64_t mark, uint64_t address)
{
    if (mark - FIRST_MARK >= POINTS)
        return RX_TRAP_FOREIGN;
    point *self = &points[mark - FIRST_MARK];
    if (self == &points[GUARD])
        return RX_TRAP_SIGACTION;
    rx_hit_kind kind = self->type == HW_BREAKPOINT_W ? RX_HIT_STORE : RX_HIT_EITHER;
    if (!rx_hit_record(address, kind, true) || ++self->hits == HITS_AT_A_TIME)
        disable(self);
    return RX_TRAP_ACCESS;
}

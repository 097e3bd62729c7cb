#include "net/ofi/probe.h"

#include <poll.h>

/* EFA can be asked what it emulates, and has to be: between two endpoints of one node it would use
 * shared memory. These are FI_OPT_EFA_EMULATED_READ, _WRITE and _ATOMICS, which older headers
 * lack. */
enum {
    EMULATED_READ = -(0xefa << 16) + 1,
    EMULATED_WRITE,
    EMULATED_ATOMICS
};

/* Other providers are tried, between two new ports that stand for origin and target. An operation
 * counts as the NIC's if it finishes while only the origin is polled. The trial ends soon after the
 * target's descriptor shows work. */
enum {
    TRIES = 3,
    SOON_NANOSECONDS = 3000000,
    ALONE_NANOSECONDS = 500000000,
    TOGETHER_SECONDS = 30
};

typedef enum {
    READ,
    WRITE,
    ADD
} action;

typedef struct {
    rx_ofi_operation super;
    bool is_done, has_failed;
    rx_ofi_port origin, target;
    rx_ofi_memory local, remote;
    rx_ofi_transfer transfer;
    uint64_t word, values[3];
} trial;

static void on_completion(rx_ofi_operation *operation, size_t length, const char *failure)
{
    (void)length;
    trial *self = (trial *)operation;
    self->is_done = true;
    self->has_failed |= failure != NULL;
}

static ssize_t post(trial *self, action what)
{
    if (what == ADD)
        return rx_ofi_atomic(&self->origin, &self->transfer, FI_SUM, &self->super);
    return (what == READ ? rx_ofi_read : rx_ofi_write)(&self->origin, &self->transfer,
                                                       &self->super);
}

/* One turn of a wait with both polled. False once it has failed. */
static bool poll_both(trial *self, uint64_t since, unsigned *spins)
{
    rx_ofi_port_poll(&self->target);
    rx_ofi_port_poll(&self->origin);
    rx_relax(spins);
    self->has_failed |= rx_nanoseconds() - since > TOGETHER_SECONDS * UINT64_C(1000000000);
    return !self->has_failed;
}

static bool finishes_alone(trial *self)
{
    struct pollfd target = {.fd = self->target.descriptor, .events = POLLIN};
    uint64_t end = rx_nanoseconds() + ALONE_NANOSECONDS;
    for (unsigned spins = 0; !self->is_done && rx_nanoseconds() < end; rx_relax(&spins)) {
        if (target.fd < 0 || poll(&target, 1, 0) > 0)
            end = rx_min(end, rx_nanoseconds() + SOON_NANOSECONDS);
        rx_ofi_port_poll(&self->origin);
    }
    return self->is_done;
}

static bool try_once(trial *self, action what)
{
    uint64_t since = rx_nanoseconds();
    unsigned spins = 0;
    ssize_t code = -FI_EAGAIN;
    self->is_done = false;
    while (code == -FI_EAGAIN && poll_both(self, since, &spins)) {
        if (rx_ofi_port_may_sleep(&self->target))
            code = post(self, what);
    }
    self->has_failed |= code != 0;
    bool alone = !self->has_failed && finishes_alone(self);
    while (!self->is_done && poll_both(self, since, &spins))
        continue;
    return alone && !self->has_failed;
}

static bool is_offloaded(trial *self, action what)
{
    for (int i = 0; i < TRIES && !self->has_failed; i++) {
        if (try_once(self, what))
            return true;
    }
    return false;
}

static bool set_up(trial *self, struct fi_info *info)
{
    self->super.complete = on_completion;
    if (rx_ofi_port_open(&self->target, info) ||
        rx_ofi_register(&self->origin, self->values, sizeof self->values, FI_READ | FI_WRITE,
                        &self->local) ||
        rx_ofi_register(&self->target, &self->word, sizeof self->word,
                        FI_REMOTE_READ | FI_REMOTE_WRITE, &self->remote))
        return false;
    self->transfer = (rx_ofi_transfer){.address = rx_address(&self->word),
                                       .key = self->remote.key,
                                       .local = self->values,
                                       .descriptor = self->local.descriptor,
                                       .bytes = sizeof self->word};
    fi_addr_t back;
    return fi_av_insert(self->origin.addresses, self->target.name, 1, &self->transfer.peer, 0,
                        NULL) == 1 &&
           fi_av_insert(self->target.addresses, self->origin.name, 1, &back, 0, NULL) == 1;
}

static rx_offload try_all(trial *self, struct fi_info *info)
{
    if (!set_up(self, info))
        return RX_OFFLOAD_UNKNOWN;
    if (!is_offloaded(self, READ) || !is_offloaded(self, WRITE))
        return RX_OFFLOAD_NOTHING;
    return info->caps & FI_ATOMIC && is_offloaded(self, ADD) ? RX_OFFLOAD_ATOMICS
                                                             : RX_OFFLOAD_TRANSFERS;
}

static int ask(const rx_ofi_port *port, int option, bool *answer)
{
    return fi_getopt(&port->endpoint->fid, FI_OPT_ENDPOINT, option, answer,
                     &(size_t){sizeof *answer});
}

static rx_offload ask_provider(const rx_ofi_port *port)
{
    bool reads = true, writes = true, atomics = true; /* are emulated */
    if (ask(port, EMULATED_READ, &reads) || ask(port, EMULATED_WRITE, &writes) ||
        ask(port, EMULATED_ATOMICS, &atomics))
        return RX_OFFLOAD_UNKNOWN;
    if (reads || writes)
        return RX_OFFLOAD_NOTHING;
    return atomics ? RX_OFFLOAD_TRANSFERS : RX_OFFLOAD_ATOMICS;
}

rx_offload rx_ofi_probe(struct fi_info *info)
{
    if (!(info->caps & FI_RMA))
        return RX_OFFLOAD_NOTHING;
    trial self = {0};
    rx_offload found = RX_OFFLOAD_UNKNOWN;
    if (!rx_ofi_port_open(&self.origin, info) && !(found = ask_provider(&self.origin)))
        found = try_all(&self, info);
    rx_ofi_deregister(&self.local);
    rx_ofi_deregister(&self.remote);
    rx_ofi_port_close(&self.origin);
    rx_ofi_port_close(&self.target);
    return found;
}

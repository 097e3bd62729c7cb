#include "setup/hello.h"

#include <inttypes.h>
#include <unistd.h>

#include "host/device.h"
#include "host/host.h"
#include "memory/inboxes.h"
#include "setup/reuse.h"
#include "setup/survey.h"

static uint32_t build_signature(void)
{
    const uint64_t layout[] = {sizeof(rx_state),   sizeof(rx_offer), sizeof(rx_addresses),
                               RX_INBOX_BYTES,     RX_RECORD_KINDS,  RX_TYPE_COUNT,
                               sizeof(long double)};
    return (uint32_t)rx_hash(rx_hash(0, RDMAX_VERSION, sizeof RDMAX_VERSION), layout,
                             sizeof layout);
}

static rx_status read_hellos(rx_setup *self)
{
    self->flags = UINT32_MAX;
    self->alignment = RX_CACHE_LINE;
    for (int rank = 0; rank < self->win->size; rank++) {
        const rx_hello *hello = &self->hellos[rank];
        if (hello->build != self->hellos[0].build) {
            rx_setup_fail(self, RX_ERR_SETUP,
                          "rank %d runs another build of rdmax than this one (%s). Install "
                          "the same on every node.",
                          rank, RDMAX_VERSION);
            return rx_setup_fail_together(self, 0, RX_ERR_SETUP);
        }
        self->flags &= hello->flags;
        if (rx_setup_allocates(self))
            self->alignment = rx_max(self->alignment, hello->alignment);
        self->win->members[rank] =
            (rx_member){.size = hello->size,
                        .id = hello->id,
                        .disp_unit = hello->disp_unit,
                        .pid = hello->pid,
                        .on_device = !(hello->flags & RX_FLAG_HOST_ONLY) &&
                                     self->win->flavor == MPI_WIN_FLAVOR_CREATE};
    }
    return RX_OK;
}

static uint32_t own_flags(const rx_setup *self)
{
    const rx_params *params = self->params;
    bool devices = self->win->flavor == MPI_WIN_FLAVOR_DYNAMIC
                       ? rx_device_is_in_use()
                       : params->size && rx_device_holds(rx_address(params->base));
    return (uint32_t)rx_settings.routes | (params->noncontiguous ? RX_FLAG_NONCONTIGUOUS : 0) |
           (params->single_intrinsic ? RX_FLAG_SINGLE_INTRINSIC : 0) |
           (rx_settings.reuse_segments ? RX_FLAG_REUSE : 0) | (devices ? 0 : RX_FLAG_HOST_ONLY) |
           (rx_settings.disable_hmem ? 0 : RX_FLAG_HMEM) |
           (rx_settings.locking_mode == RX_ON_DEMAND ? 0 : RX_FLAG_LOCKS_AT_ONCE) |
           (params->unreserved && rx_setup_allocates(self) ? RX_FLAG_UNRESERVED : 0);
}

/* A failure is shared in the next exchange. */
static void introduce(rx_setup *self)
{
    const rx_carrier *carrier = rx_survey_common_carrier(self);
    if (carrier->introduce && !(self->flags & RX_FLAG_ACQUAINTED) &&
        carrier->introduce(self->params->comm))
        rx_setup_fail(self, RX_ERR_MEMORY,
                      "cannot exchange the addresses of %s. Free other windows or data.",
                      carrier->name);
    /* So that the first window has the shape of those after it. */
    self->flags |= RX_FLAG_ACQUAINTED;
}

rx_status rx_exchange_hellos(rx_setup *self)
{
    const rx_params *params = self->params;
    self->probe = rx_nanoseconds();
    rx_hello hello = {
        .build = build_signature(),
        .node = rx_host_node(),
        .size = params->size,
        .alignment = params->alignment,
        .probe_address = rx_address(&self->probe),
        .probe_value = self->probe,
        .id = self->win->id,
        .flags = own_flags(self),
        .disp_unit = params->disp_unit,
        .pid = getpid(),
    };
    if (params->flavor == MPI_WIN_FLAVOR_CREATE)
        hello.share_key = rx_shareable_find(rx_address(params->base), params->size);
    if (*rx_settings.fault)
        rx_setup_fail(self, RX_ERR_SETUP, "%s", rx_settings.fault);
    if (params->alignment & (params->alignment - 1))
        rx_setup_fail(self, RX_ERR_SETUP,
                      "an alignment of %" PRIu64 " is no power of two. Correct the hint "
                      "mpi_minimum_memory_alignment or osc_rdmax_minimum_memory_alignment.",
                      params->alignment);
    rx_survey_networks(self, &hello);
    rx_segment_cache_take(self->cached);
    for (int place = 0; place < RX_CACHED_SEGMENTS; place++)
        hello.cached[place] = self->cached[place].label.token;
    rx_status status = rx_setup_exchange(self, &hello, self->hellos, sizeof hello);
    if (!status)
        status = read_hellos(self);
    if (!status)
        introduce(self);
    rx_reuse_segment(self, !status && (self->flags & RX_FLAG_REUSE));
    return status;
}

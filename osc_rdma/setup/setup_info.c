#include "setup/setup_info.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/device.h"
#include "host/job.h"
#include "memory/inboxes.h"
#include "setup/exchange.h"
#include "setup/network_addresses.h"
#include "setup/node.h"
#include "setup/reuse.h"
#include "setup/survey.h"

static uint32_t build_signature(void)
{
    const uint64_t layout[] = {sizeof(rx_state),   sizeof(rx_segment_info), sizeof(rx_addresses),
                               RX_INBOX_BYTES,     RX_RECORD_KINDS,         RX_TYPE_COUNT,
                               sizeof(long double)};
    return (uint32_t)rx_hash(rx_hash(0, RDMAX_VERSION, sizeof RDMAX_VERSION), layout,
                             sizeof layout);
}

/* Gives RX_ERR_MEMORY, with no word of it, if this rank cannot even take part. */
static rx_status make_room(rx_setup *self)
{
    rx_status status = rx_setup_is_small(self) ? RX_OK : rx_ask_for_node(self);
    if (status)
        return status;
    size_t count = (size_t)(rx_setup_is_small(self) ? self->win->size : self->win->local_size);
    size_t key = 0;
    for (int i = 0; i < RX_MOST_RMAS; i++)
        key = rx_max(key, rx_key_room(self->rmas[i]));
    size_t largest_record = rx_max(sizeof(rx_setup_info), offsetof(rx_addresses, keys) + 2 * key);
    self->setup_infos =
        malloc(count * (sizeof(rx_setup_info) + sizeof(rx_segment_info) + largest_record));
    if (!self->setup_infos)
        return RX_ERR_MEMORY;
    self->segment_infos = (rx_segment_info *)(self->setup_infos + count);
    self->records = (unsigned char *)(self->segment_infos + count);
    return RX_OK;
}

static rx_status read_setup_infos(rx_setup *self, const rx_setup_info *all,
                                  const rx_setup_info *any)
{
    rx_window *win = self->win;
    if (all->build != any->build) {
        self->status = RX_OK;
        rx_setup_fail(self, RX_ERR_SETUP,
                      "another rank runs another build of rdmax than this one (%s). Install the "
                      "same on every node.",
                      RDMAX_VERSION);
        return rx_setup_fail_together(self, 0, RX_ERR_SETUP);
    }
    if (any->status)
        return rx_setup_agree(self);
    if (rx_setup_is_small(self) &&
        !rx_find_node(self, self->records + offsetof(rx_setup_info, node), sizeof *all))
        return RX_ERR_MEMORY;
    self->flags = all->flags;
    /* Each rank's value is a power of two, so the highest bit that any has set is the largest. */
    uint64_t alignments = (rx_setup_allocates(self) ? any->alignment : 0) | RX_CACHE_LINE;
    self->alignment = UINT64_C(1) << (63 - __builtin_clzl(alignments));
    win->counter_room = UINT32_C(1) << (63 - __builtin_clzl(any->counters | RX_USUAL_COUNTERS));
    for (int local = 0; local < win->local_size; local++)
        memcpy(&self->setup_infos[local], rx_near_record(self, local, sizeof *all), sizeof *all);
    return rx_survey_agree_on_rma(self, !memcmp(all->rmas, any->rmas, sizeof all->rmas));
}

static uint32_t own_flags(const rx_setup *self)
{
    const rx_params *params = self->params;
    bool devices = self->win->flavor == MPI_WIN_FLAVOR_DYNAMIC
                       ? self->win->may_see_devices && rx_device_is_in_use()
                       : params->size && rx_device_holds(rx_address(params->base));
    bool wants_file =
        params->reserving == RX_RESERVE_ALWAYS ||
        strcmp(rx_setting_text(rx_settings.backing_directory), RX_DEFAULT_DIRECTORY) != 0;
    return (uint32_t)rx_settings.routes | (params->noncontiguous ? RX_FLAG_NONCONTIGUOUS : 0) |
           (params->single_intrinsic ? RX_FLAG_SINGLE_INTRINSIC : 0) |
           (rx_settings.reuse_segments ? RX_FLAG_REUSE : 0) | (devices ? 0 : RX_FLAG_HOST_ONLY) |
           (rx_settings.disable_hmem ? 0 : RX_FLAG_HMEM) |
           (rx_settings.locking_mode == RX_ON_DEMAND ? 0 : RX_FLAG_LOCKS_AT_ONCE) |
           (params->reserving == RX_RESERVE_NEVER ? RX_FLAG_SPARSE : 0) |
           (wants_file ? 0 : RX_FLAG_NO_FILE);
}

rx_status rx_exchange_setup_infos(rx_setup *self)
{
    const rx_params *params = self->params;
    self->probe = rx_new_identity();
    rx_setup_info setup_info = {
        .build = build_signature(),
        .node = rx_ompi_node(),
        .size = params->size,
        .alignment = params->alignment,
        .probe_address = rx_address(&self->probe),
        .probe_value = self->probe,
        .flags = own_flags(self),
        .pid = getpid(),
        .counters = params->counters,
    };
    if (params->flavor == MPI_WIN_FLAVOR_CREATE)
        setup_info.share_key = rx_shareable_find(rx_address(params->base), params->size);
    if (*rx_settings.fault)
        rx_setup_fail(self, RX_ERR_SETUP, "%s", rx_settings.fault);
    if (params->alignment & (params->alignment - 1))
        rx_setup_fail(self, RX_ERR_SETUP,
                      "an alignment of %" PRIu64 " is no power of two. Correct the hint "
                      "mpi_minimum_memory_alignment or osc_rdmax_minimum_memory_alignment.",
                      params->alignment);
    rx_survey_networks(self, &setup_info);
    rx_status status = make_room(self);
    if (status)
        return status;
    rx_segment_cache_take(self->cached);
    for (int place = 0; place < RX_CACHED_SEGMENTS; place++)
        setup_info.cached[place] = self->cached[place].label.token;
    self->own = (rx_member){.id = self->win->id,
                            .disp_unit = params->disp_unit,
                            .size = params->size,
                            .on_device = !(setup_info.flags & RX_FLAG_HOST_ONLY) &&
                                         params->flavor == MPI_WIN_FLAVOR_CREATE};
    setup_info.status = self->status;
    rx_setup_info all, any;
    status = rx_exchange(self, &setup_info, sizeof setup_info, &all, &any);
    if (!status)
        status = read_setup_infos(self, &all, &any);
    if (!status)
        status = rx_network_addresses_exchange(self);
    rx_reuse_segment(self, !status && (self->flags & RX_FLAG_REUSE));
    return status;
}

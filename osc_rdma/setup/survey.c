#include "setup/survey.h"

#include <sys/uio.h>

#include "net/address_table.h"
#include "net/networks.h"

/* The place of `name` in a comma list, or -1. */
static int place_in_list(const char *list, const char *name)
{
    for (int place = 0; *list; place++) {
        size_t length = strcspn(list, ", ");
        if (length == strlen(name) && !strncmp(list, name, length))
            return place;
        list += length + strspn(list + length, ", ");
    }
    return -1;
}

/* Ranks agree on a network only if it is alike in all that the protocol depends on. */
static uint16_t signature(const rx_rma *rma)
{
    const rx_rma_capabilities *can = &rma->can;
    uint32_t traits[] = {can->registers, can->key_size,       can->put_unit, can->get_unit,
                         can->atomics,   can->narrow_atomics, can->coherent, can->reaches_devices};
    uint64_t hash = rx_hash(rx_hash(0, rma->name, strlen(rma->name)), traits, sizeof traits);
    return (uint16_t)(hash >> 32 | 1);
}

/* Lower is better: the user's order, or else latency. Negative if the user's list leaves it out. */
static int64_t preference(const char *names, const rx_rma *rma)
{
    return *names ? place_in_list(names, rma->name) : (int64_t)rma->can.latency;
}

static void list_rmas(rx_setup *self, rx_setup_info *setup_info, const char *names,
                      const rx_rma **found, size_t count)
{
    const rx_window *win = self->win;
    size_t listed = 0;
    setup_info->flags |= RX_FLAG_LOOPBACK;
    for (size_t i = 0; i < count; i++) {
        const rx_rma *rma = found[i];
        /* Without atomics, locks and accumulates go by message. */
        if (preference(names, rma) < 0 ||
            (!rma->can.atomics && !(setup_info->flags & 1U << RX_MESSAGE)))
            continue;
        size_t place = listed++;
        for (; place && preference(names, self->rmas[place - 1]) > preference(names, rma); place--)
            self->rmas[place] = self->rmas[place - 1];
        self->rmas[place] = rma;
        if (!rx_rma_reaches(rma, win->ompi_win->w_group, win->rank))
            setup_info->flags &= ~(uint32_t)RX_FLAG_LOOPBACK;
    }
    for (size_t i = 0; i < listed; i++)
        setup_info->rmas[i] = signature(self->rmas[i]);
}

static uint32_t survey_carriers(ompi_group_t *group)
{
    uint32_t flags = RX_FLAG_ACQUAINTED;
    for (int i = 0; i < RX_CARRIER_COUNT; i++) {
        if (!rx_carriers[i]->reaches(group))
            continue;
        flags |= (uint32_t)RX_FLAG_CARRIERS << i;
        if (rx_carriers[i]->address_table &&
            !rx_address_table_knows(rx_carriers[i]->address_table, group))
            flags &= ~(uint32_t)RX_FLAG_ACQUAINTED;
    }
    return flags;
}

void rx_survey_start(bool progress_threads, bool mpi_threads)
{
    const char *names = rx_setting_text(rx_settings.btls);
    if (rx_settings.routes & 1 << RX_RDMA)
        rx_networks_start(*names && strcmp(names, "ucp") != 0 && strcmp(names, "libfabric") != 0,
                          progress_threads, mpi_threads);
}

void rx_survey_configure(void)
{
    const char *names = rx_setting_text(rx_settings.btls);
    rx_networks_configure((rx_network_settings){
        .ucx_offload = (rx_offload)rx_settings.ucx_offload,
        .fabric_offload = (rx_offload)rx_settings.libfabric_offload,
        .names_ucx = place_in_list(names, "ucp") >= 0,
        .names_fabric = place_in_list(names, "libfabric") >= 0,
        .fabric_devices = !rx_settings.disable_hmem,
        .own_tcp = rx_settings.tcp,
        .own_fabric = rx_settings.libfabric,
        .progress_thread = rx_settings.progress_thread,
    });
}

void rx_survey_networks(rx_setup *self, rx_setup_info *setup_info)
{
    ompi_group_t *group = self->win->ompi_win->w_group;
    const char *names = rx_setting_text(rx_settings.btls);
    setup_info->flags |= survey_carriers(group);
    const rx_rma *found[RX_MOST_RMAS];
    size_t count = rx_networks_survey(group, *names && !rx_settings.btls_optional, found);
    list_rmas(self, setup_info, names, found, count);
    if (*names && !setup_info->rmas[0] && rx_settings.btls_optional)
        list_rmas(self, setup_info, names = "", found, count);
    if (!*names)
        setup_info->flags |= RX_FLAG_UNNAMED;
}

static const rx_rma *find_rma(const rx_setup *self, uint16_t wanted)
{
    for (int i = 0; wanted && i < RX_MOST_RMAS; i++) {
        if (self->setup_infos[self->win->local_rank].rmas[i] == wanted)
            return self->rmas[i];
    }
    return NULL;
}

rx_status rx_survey_agree_on_rma(rx_setup *self, bool all_alike)
{
    self->common_rma = all_alike ? self->rmas[0] : NULL;
    if (all_alike)
        return RX_OK;
    uint16_t wanted[RX_MOST_RMAS] = {0}, lacking[RX_MOST_RMAS], spare[RX_MOST_RMAS];
    if (self->win->rank == 0)
        memcpy(wanted, self->setup_infos[0].rmas, sizeof wanted);
    rx_status status = rx_allreduce_bits(&self->all, wanted, spare, sizeof spare);
    for (int i = 0; i < RX_MOST_RMAS; i++)
        lacking[i] = !find_rma(self, wanted[i]);
    if (!status)
        status = rx_allreduce_bits(&self->all, lacking, spare, sizeof spare);
    for (int i = 0; !self->common_rma && i < RX_MOST_RMAS; i++)
        self->common_rma = lacking[i] ? NULL : find_rma(self, wanted[i]);
    return rx_setup_exchanged(self, status);
}

const rx_carrier *rx_survey_common_carrier(const rx_setup *self)
{
    int index = 0;
    while (index < RX_CARRIER_COUNT - 1 && !(self->flags & (uint32_t)RX_FLAG_CARRIERS << index))
        index++;
    return rx_carriers[index];
}

bool rx_survey_single_copy(const rx_setup *self)
{
    if (!rx_setup_allows(self, RX_SINGLE_COPY) || self->win->local_size == 1)
        return false;
    int next = (self->win->local_rank + 1) % self->win->local_size;
    /* The value proves that the pid names the same process here as there. */
    const rx_setup_info *setup_info = &self->setup_infos[next];
    uint64_t value = ~setup_info->probe_value;
    struct iovec local = {&value, sizeof value};
    struct iovec remote = {rx_pointer(setup_info->probe_address), sizeof value};
    if (process_vm_readv(setup_info->pid, &local, 1, &remote, 1, 0) != sizeof value ||
        value != setup_info->probe_value)
        return false;
    /* Reading and writing need the same rights. A seccomp filter may forbid just one of the calls,
     * but a reused segment's first window has tried both. */
    return self->reusing ||
           process_vm_writev(setup_info->pid, &local, 1, &remote, 1, 0) == sizeof value;
}

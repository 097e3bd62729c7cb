#include "net/ofi/port.h"

#include <stdio.h>

#include "core/debug.h"
#include "host/device.h"

enum {
    COMPLETIONS_AT_ONCE = 8
};

/* A provider with no descriptor refuses to open such a queue, as EFA does, or to give the
 * descriptor, as opx does. */
static int open_queue(rx_ofi_port *self)
{
    struct fi_cq_attr wanted = {.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    if (!fi_cq_open(self->domain, &wanted, &self->queue, NULL)) {
        if (fi_control(&self->queue->fid, FI_GETWAIT, &self->descriptor))
            self->descriptor = -1;
        return 0;
    }
    wanted.wait_obj = FI_WAIT_NONE;
    return fi_cq_open(self->domain, &wanted, &self->queue, NULL);
}

int rx_ofi_port_open(rx_ofi_port *self, struct fi_info *info)
{
    *self = (rx_ofi_port){.info = info, .descriptor = -1, .name_length = sizeof self->name};
    struct fi_av_attr table = {.type = FI_AV_TABLE};
    int code = rx_fabric.fi_fabric(info->fabric_attr, &self->fabric, NULL);
    code = code ? code : fi_domain(self->fabric, info, &self->domain, NULL);
    code = code ? code : fi_av_open(self->domain, &table, &self->addresses, NULL);
    code = code ? code : open_queue(self);
    code = code ? code : fi_endpoint(self->domain, info, &self->endpoint, NULL);
    code = code ? code : fi_ep_bind(self->endpoint, &self->addresses->fid, 0);
    code = code ? code : fi_ep_bind(self->endpoint, &self->queue->fid, FI_TRANSMIT | FI_RECV);
    code = code ? code : fi_enable(self->endpoint);
    return code ? code : fi_getname(&self->endpoint->fid, self->name, &self->name_length);
}

void rx_ofi_port_close(rx_ofi_port *self)
{
    /* Each of these structs starts with its fid. */
    void *parts[] = {self->endpoint, self->queue, self->addresses, self->domain, self->fabric};
    for (size_t i = 0; i < RX_COUNT_OF(parts); i++) {
        if (parts[i])
            fi_close(parts[i]);
    }
    *self = (rx_ofi_port){.descriptor = -1};
}

static int take_failure(rx_ofi_port *self)
{
    struct fi_cq_err_entry entry = {0};
    if (fi_cq_readerr(self->queue, &entry, 0) <= 0)
        return 0;
    char detail[128] = "", words[256];
    const char *text =
        fi_cq_strerror(self->queue, entry.prov_errno, entry.err_data, detail, sizeof detail);
    (void)snprintf(words, sizeof words, "%s: %s", rx_fabric.fi_strerror(entry.err),
                   text ? text : detail);
    rx_ofi_operation *operation = entry.op_context;
    if (operation)
        operation->complete(operation, 0, words);
    return 1;
}

int rx_ofi_port_poll(rx_ofi_port *self)
{
    struct fi_cq_msg_entry entries[COMPLETIONS_AT_ONCE];
    ssize_t count = fi_cq_read(self->queue, entries, COMPLETIONS_AT_ONCE);
    if (count == -FI_EAVAIL)
        return take_failure(self);
    for (ssize_t i = 0; i < count; i++) {
        rx_ofi_operation *operation = entries[i].op_context;
        operation->complete(operation, entries[i].len, NULL);
    }
    return count > 0 ? (int)count : 0;
}

bool rx_ofi_port_may_sleep(rx_ofi_port *self)
{
    struct fid *queue = &self->queue->fid;
    return self->descriptor < 0 || fi_trywait(self->fabric, &queue, 1) != -FI_EAGAIN;
}

static void describe_device(struct fi_mr_attr *wanted, int device)
{
    static const enum fi_hmem_iface interfaces[] = {
        [RX_CUDA] = FI_HMEM_CUDA, [RX_ROCM] = FI_HMEM_ROCR, [RX_LEVEL_ZERO] = FI_HMEM_ZE};
    wanted->iface = interfaces[rx_device_interface()];
    wanted->device.cuda = device; /* the other interfaces' numbers share its place */
}

int rx_ofi_register(rx_ofi_port *self, const void *address, size_t size, uint64_t access,
                    rx_ofi_memory *memory)
{
    const struct fi_domain_attr *domain = self->info->domain_attr;
    *memory = (rx_ofi_memory){0};
    if (!(access & FI_REMOTE_READ) && !rx_ofi_port_registers_local(self))
        return 0;
    struct fi_mr_attr wanted = {
        .mr_iov = &(struct iovec){(void *)address, size}, .iov_count = 1, .access = access};
    int code, device;
    if (access & FI_REMOTE_READ && rx_device_locate(rx_address(address), &device))
        describe_device(&wanted, device);
    /* A key may have as few as 32 bits. Once the count has wrapped, a key may still be in use, and
     * the next is tried. */
    do {
        wanted.requested_key = (uint32_t)++self->keys;
        code = fi_mr_regattr(self->domain, &wanted, 0, &memory->region);
    } while (code == -FI_ENOKEY && !(domain->mr_mode & FI_MR_PROV_KEY) && self->keys > UINT32_MAX);
    if (code) {
        memory->region = NULL;
        return code;
    }
    if (domain->mr_mode & FI_MR_ENDPOINT) {
        code = fi_mr_bind(memory->region, &self->endpoint->fid, 0);
        code = code ? code : fi_mr_enable(memory->region);
    }
    if (code) {
        rx_ofi_deregister(memory);
        return code;
    }
    memory->descriptor = fi_mr_desc(memory->region);
    memory->key = (rx_ofi_key){fi_mr_key(memory->region),
                               domain->mr_mode & FI_MR_VIRT_ADDR ? 0 : rx_address(address)};
    return 0;
}

void rx_ofi_deregister(rx_ofi_memory *memory)
{
    if (memory->region)
        fi_close(&memory->region->fid);
    *memory = (rx_ofi_memory){0};
}

ssize_t rx_ofi_write(rx_ofi_port *self, const rx_ofi_transfer *what, rx_ofi_operation *operation)
{
    void *descriptor = what->descriptor;
    struct iovec local = {what->local, what->bytes};
    struct fi_rma_iov remote = {what->address - what->key.base, what->bytes, what->key.key};
    struct fi_msg_rma message = {&local, &descriptor, 1, what->peer, &remote, 1, operation, 0};
    return fi_writemsg(self->endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
}

/* This form has the endpoint's flags. Without those, shm makes a system call for each read. */
ssize_t rx_ofi_read(rx_ofi_port *self, const rx_ofi_transfer *what, rx_ofi_operation *operation)
{
    return fi_read(self->endpoint, what->local, what->bytes, what->descriptor, what->peer,
                   what->address - what->key.base, what->key.key, operation);
}

/* Not with FI_INJECT, with which ofi_rxm reports no completion. */
ssize_t rx_ofi_atomic(rx_ofi_port *self, const rx_ofi_transfer *what, enum fi_op op,
                      rx_ofi_operation *operation)
{
    RX_ASSERT(what->bytes == sizeof(uint32_t) || what->bytes == sizeof(uint64_t));
    uint64_t *words = what->local;
    void *descriptor = what->descriptor;
    struct fi_ioc result = {&words[0], 1}, operand = {&words[1], 1}, expected = {&words[2], 1};
    struct fi_rma_ioc remote = {what->address - what->key.base, 1, what->key.key};
    struct fi_msg_atomic message = {.msg_iov = &operand,
                                    .desc = &descriptor,
                                    .iov_count = 1,
                                    .addr = what->peer,
                                    .rma_iov = &remote,
                                    .rma_iov_count = 1,
                                    .datatype = what->bytes == 4 ? FI_UINT32 : FI_UINT64,
                                    .op = op,
                                    .context = operation};
    if (op == FI_CSWAP)
        return fi_compare_atomicmsg(self->endpoint, &message, &expected, &descriptor, 1, &result,
                                    &descriptor, 1, FI_COMPLETION);
    return fi_fetch_atomicmsg(self->endpoint, &message, &result, &descriptor, 1, FI_COMPLETION);
}

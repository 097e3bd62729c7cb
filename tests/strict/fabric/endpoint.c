/* Operations. Each is checked, sometimes refused for now, and passed on without its descriptors. A
 * call that rdmax does not use has no entry in the tables. */
#include "fabric.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>
#include <stdatomic.h>
#include <string.h>

enum {
    BUSY_PERIOD = 7,
    /* EFA's options, which older headers lack. */
    EMULATED_READ = -(0xefa << 16) + 1,
    EMULATED_ATOMICS = EMULATED_READ + 2
};

static struct fi_ops_ep real_ep, ep_table;
static struct fi_ops_msg real_msg, msg_table;
static struct fi_ops_rma real_rma, rma_table;
static struct fi_ops_atomic real_atomic, atomic_table;
static atomic_bool fails_next;

void strict_fabric_fail_next(void)
{
    fails_next = true;
}

/* Returns whether the queue is full. Otherwise the context is the provider's to write to. */
static bool is_busy(void *context)
{
    static unsigned posts;
    if (++posts % BUSY_PERIOD == 0)
        return true;
    memset(context, 0xa5, sizeof(struct fi_context2));
    return false;
}

static bool fails(void *context)
{
    bool does = atomic_exchange(&fails_next, false);
    if (does)
        queue_fail(context);
    return does;
}

static int get_option(struct fid *endpoint, int level, int option, void *value, size_t *length)
{
    if (!personality->tells_emulation || option < EMULATED_READ || option > EMULATED_ATOMICS)
        return real_ep.getopt(endpoint, level, option, value, length);
    *(bool *)value = option == EMULATED_ATOMICS;
    return 0;
}

static ssize_t post_receive(struct fid_ep *endpoint, void *buffer, size_t size, void *descriptor,
                            fi_addr_t source, void *context)
{
    check_local(descriptor, buffer, size, FI_RECV);
    memset(context, 0xa5, sizeof(struct fi_context2));
    return real_msg.recv(endpoint, buffer, size, NULL, source, context);
}

static ssize_t post_send(struct fid_ep *endpoint, const struct fi_msg *message, uint64_t flags)
{
    struct fi_msg plain = *message;
    plain.desc = NULL;
    if (!(flags & FI_INJECT))
        check_local(message->desc[0], plain.msg_iov->iov_base, plain.msg_iov->iov_len, FI_SEND);
    return is_busy(plain.context) ? -FI_EAGAIN : real_msg.sendmsg(endpoint, &plain, flags);
}

static ssize_t transfer(struct fid_ep *endpoint, const struct fi_msg_rma *message, uint64_t flags,
                        uint64_t access)
{
    struct fi_msg_rma plain = *message;
    struct fi_rma_iov remote = message->rma_iov[0];
    check_local(message->desc[0], plain.msg_iov->iov_base, plain.msg_iov->iov_len, access);
    remote.addr = real_address(remote.addr, remote.key);
    plain.rma_iov = &remote;
    plain.desc = NULL;
    if (is_busy(plain.context))
        return -FI_EAGAIN;
    if (fails(plain.context))
        return 0;
    return (access == FI_READ ? real_rma.readmsg : real_rma.writemsg)(endpoint, &plain, flags);
}

static ssize_t post_read(struct fid_ep *endpoint, void *local, size_t bytes, void *descriptor,
                         fi_addr_t peer, uint64_t address, uint64_t key, void *context)
{
    struct iovec here = {local, bytes};
    struct fi_rma_iov there = {address, bytes, key};
    struct fi_msg_rma message = {&here, &descriptor, 1, peer, &there, 1, context, 0};
    return transfer(endpoint, &message, FI_COMPLETION, FI_READ);
}

static ssize_t post_write(struct fid_ep *endpoint, const struct fi_msg_rma *message, uint64_t flags)
{
    if (!(flags & FI_DELIVERY_COMPLETE))
        fabric_abort("a write may complete before it has landed");
    return transfer(endpoint, message, flags, FI_WRITE);
}

/* With no `expected`, it is no compare-and-swap. */
static ssize_t post_compare(struct fid_ep *endpoint, const struct fi_msg_atomic *message,
                            const struct fi_ioc *expected, void **expected_descriptor,
                            size_t expected_count, struct fi_ioc *result, void **result_descriptor,
                            size_t count, uint64_t flags)
{
    struct fi_msg_atomic plain = *message;
    struct fi_rma_ioc remote = message->rma_iov[0];
    size_t size = message->datatype == FI_UINT32 ? sizeof(uint32_t) : sizeof(uint64_t);
    if (personality->tells_emulation)
        fabric_abort("an atomic is used that the provider says it emulates");
    check_local(message->desc[0], message->msg_iov->addr, size, FI_WRITE);
    check_local(result_descriptor[0], result->addr, size, FI_READ);
    if (expected)
        check_local(expected_descriptor[0], expected->addr, size, FI_WRITE);
    remote.addr = real_address(remote.addr, remote.key);
    plain.rma_iov = &remote;
    plain.desc = NULL;
    if (is_busy(plain.context))
        return -FI_EAGAIN;
    if (fails(plain.context))
        return 0;
    if (!expected)
        return real_atomic.readwritemsg(endpoint, &plain, result, NULL, count, flags);
    return real_atomic.compwritemsg(endpoint, &plain, expected, NULL, expected_count, result, NULL,
                                    count, flags);
}

static ssize_t post_fetch(struct fid_ep *endpoint, const struct fi_msg_atomic *message,
                          struct fi_ioc *result, void **descriptor, size_t count, uint64_t flags)
{
    return post_compare(endpoint, message, NULL, NULL, 0, result, descriptor, count, flags);
}

void filter_endpoint(struct fid_ep *endpoint)
{
    ep_table = real_ep = *endpoint->ops;
    ep_table.getopt = get_option;
    endpoint->ops = &ep_table;

    real_msg = *endpoint->msg;
    msg_table = (struct fi_ops_msg){sizeof msg_table, .recv = post_receive, .sendmsg = post_send};
    endpoint->msg = &msg_table;

    real_rma = *endpoint->rma;
    rma_table = (struct fi_ops_rma){sizeof rma_table, .read = post_read, .writemsg = post_write};
    endpoint->rma = &rma_table;

    if (!endpoint->atomic)
        return;
    real_atomic = *endpoint->atomic;
    atomic_table = (struct fi_ops_atomic){
        sizeof atomic_table, .readwritemsg = post_fetch, .compwritemsg = post_compare,
        .readwritevalid = real_atomic.readwritevalid, .compwritevalid = real_atomic.compwritevalid};
    endpoint->atomic = &atomic_table;
}

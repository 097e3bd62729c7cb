/* Registration. A key is the region's address and a serial number, so that an origin can turn a
 * virtual address into the offset that the real provider takes. */
#include "fabric.h"

#include "device/guarded.h"

#include <stdlib.h>

enum {
    SERIAL_BITS = 16
};

/* What rdmax gets. Closed ones are kept, so that a later use of one shows. */
struct region {
    struct fid_mr face;
    struct fid_mr *real;
    const struct fid *domain;
    struct region *older;
    uintptr_t base;
    size_t size;
    uint64_t access;
    bool is_bound;
};

/* rdmax calls under its own lock. */
static struct region *newest;
static uint16_t serial;

static struct region *open_region(const void *handle, const char *use)
{
    struct region *self = (struct region *)handle;
    if (!self || !self->real)
        fabric_abort("%s a region that is not registered", use);
    return self;
}

static int close_region(struct fid *handle)
{
    struct region *self = open_region(handle, "release of");
    int code = fi_close(&self->real->fid);
    self->real = NULL;
    return code;
}

static int bind_region(struct fid *handle, struct fid *endpoint, uint64_t flags)
{
    if (!(personality->modes & FI_MR_ENDPOINT) || endpoint->fclass != FI_CLASS_EP || flags)
        fabric_abort("a region is bound to something that does not need it");
    open_region(handle, "binding of")->is_bound = true;
    return 0;
}

static int enable_region(struct fid *handle, int command, void *argument)
{
    struct region *self = open_region(handle, "enabling of");
    if (command != FI_ENABLE || argument || !self->is_bound)
        fabric_abort("a region is enabled before it is bound");
    self->face.key = fi_mr_key(self->real);
    return 0;
}

static struct fi_ops region_ops = {.size = sizeof region_ops,
                                   .close = close_region,
                                   .bind = bind_region,
                                   .control = enable_region};
static struct fi_ops_mr real_table, table;

static int register_region(struct fid *domain, const struct fi_mr_attr *wanted, uint64_t flags,
                           struct fid_mr **region)
{
    struct iovec range = wanted->mr_iov[0];
    uintptr_t base = (uintptr_t)range.iov_base;
    if (wanted->iface != FI_HMEM_SYSTEM) {
        if (devices_are("unreached") || wanted->iface != FI_HMEM_CUDA ||
            wanted->device.cuda != GUARDED_DEVICE)
            fabric_abort("registration on device %d of interface %d", wanted->device.cuda,
                         wanted->iface);
        if (devices_are("claimed"))
            return -FI_EFAULT;
        range.iov_base = (char *)range.iov_base + GUARDED_DISTANCE;
    }
    struct fi_mr_attr plain = {.mr_iov = &range,
                               .iov_count = 1,
                               .access = wanted->access,
                               .requested_key = base << SERIAL_BITS | ++serial};
    struct fid_mr *real;
    int code = real_table.regattr(domain, &plain, flags, &real);
    if (code)
        return code;
    struct region *self = malloc(sizeof *self);
    if (!self)
        fabric_abort("out of memory");
    uint64_t key = personality->modes & FI_MR_ENDPOINT ? FI_KEY_NOTAVAIL : fi_mr_key(real);
    *self = (struct region){.face = {{FI_CLASS_MR, wanted->context, &region_ops}, self, key},
                            .real = real,
                            .domain = domain,
                            .older = newest,
                            .base = base,
                            .size = range.iov_len,
                            .access = wanted->access};
    newest = self;
    *region = &self->face;
    return 0;
}

void filter_regions(struct fid_domain *domain)
{
    real_table = *domain->mr;
    table = (struct fi_ops_mr){.size = sizeof table, .regattr = register_region};
    domain->mr = &table;
}

void check_no_region_is_left(const struct fid *domain)
{
    for (const struct region *each = newest; each; each = each->older)
        if (each->real && each->domain == domain)
            fabric_abort("%zu bytes are still registered when their domain closes", each->size);
}

void check_local(const void *descriptor, const void *address, size_t size, uint64_t access)
{
    if (!descriptor && !(personality->modes & FI_MR_LOCAL))
        return;
    const struct region *self = open_region(descriptor, "local memory in");
    uintptr_t offset = (uintptr_t)address - self->base;
    if (offset > self->size || size > self->size - offset || (self->access & access) != access)
        fabric_abort("%zu bytes at %p are outside their region, or lack a right", size, address);
}

uint64_t real_address(uint64_t address, uint64_t key)
{
    if (key == FI_KEY_NOTAVAIL)
        fabric_abort("a key was read before its region was enabled");
    return personality->modes & FI_MR_VIRT_ADDR ? address - (key >> SERIAL_BITS) : address;
}

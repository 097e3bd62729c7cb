/* The filter's way in: descriptions, fabrics and domains. */
#include "fabric.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct personality personalities[] = {
    {"efa", FI_MR_PROV_KEY | FI_MR_ALLOCATED | FI_MR_VIRT_ADDR | FI_MR_LOCAL, true,
     REFUSES_DESCRIPTOR},
    {"cxi", FI_MR_PROV_KEY | FI_MR_ALLOCATED | FI_MR_ENDPOINT, false, HAS_DESCRIPTOR},
    {"opx", FI_MR_PROV_KEY, false, IGNORES_DESCRIPTOR},
};

const struct personality *personality;

static unsigned domains_opened;

_Noreturn void fabric_abort(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("strict fabric: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

__attribute__((constructor)) static void choose_personality(void)
{
    const char *name = getenv("STRICT_FABRIC");
    for (size_t i = 0; name && i < sizeof personalities / sizeof *personalities; i++)
        if (strcmp(name, personalities[i].name) == 0)
            personality = &personalities[i];
    if (!personality)
        fabric_abort("STRICT_FABRIC names no personality");
}

/* Otherwise a job would pass without having been filtered. */
__attribute__((destructor)) static void check_use(void)
{
    if (domains_opened == 0)
        fabric_abort("rdmax has opened no domain");
}

bool devices_are(const char *value)
{
    const char *set = getenv("STRICT_FABRIC_DEVICES");
    return strcmp(set ? set : "unreached", value) == 0;
}

/* The MTL asks for directed receives, and layered providers for other kinds of endpoint. */
static bool are_rdmaxs(const struct fi_info *hints)
{
    return hints && !(hints->caps & FI_DIRECTED_RECV) && hints->ep_attr &&
           hints->ep_attr->type == FI_EP_RDM;
}

/* The real provider has none of the modes. */
static bool is_filtered(const struct fi_info *info)
{
    return are_rdmaxs(info) && info->domain_attr->mr_mode & FI_MR_PROV_KEY;
}

struct fi_info *real_info(const struct fi_info *info)
{
    struct fi_info *copy = fi_dupinfo(info);
    copy->caps &= ~FI_HMEM;
    copy->domain_attr->mr_mode &= ~(personality->modes | FI_MR_HMEM);
    return copy;
}

EXPORTED int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
                        const struct fi_info *hints, struct fi_info **info)
{
    __typeof__(fi_getinfo) *real = dlsym(RTLD_NEXT, "fi_getinfo");
    if (!are_rdmaxs(hints))
        return real(version, node, service, flags, hints, info);
    uint64_t devices = hints->caps & FI_HMEM;
    int modes = personality->modes | (devices ? FI_MR_HMEM : 0);
    if ((hints->domain_attr->mr_mode & modes) != modes || !(hints->mode & FI_CONTEXT2) ||
        (devices && devices_are("unreached")))
        return -FI_ENODATA;
    if (FI_VERSION_LT(version, FI_VERSION(1, 18)) && version != fi_version())
        fabric_abort("version %#x was asked for, with which EFA's older cards do no RDMA", version);
    struct fi_info *plain = real_info(hints);
    int code = real(version, node, service, flags, plain, info);
    fi_freeinfo(plain);
    for (struct fi_info *each = code ? NULL : *info; each; each = each->next) {
        each->caps |= devices;
        each->domain_attr->mr_mode |= modes;
    }
    return code;
}

static struct fi_ops real_domain_fid, domain_fid;
static struct fi_ops_domain real_domain, domain_ops;

static int close_domain(struct fid *domain)
{
    check_no_region_is_left(domain);
    return real_domain_fid.close(domain);
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *wanted, struct fid_cq **queue,
                      void *context)
{
    struct fi_cq_attr plain = *wanted;
    if (wanted->wait_obj != FI_WAIT_NONE && personality->waiting == REFUSES_DESCRIPTOR)
        return -FI_ENOSYS;
    if (personality->waiting == IGNORES_DESCRIPTOR)
        plain.wait_obj = FI_WAIT_NONE;
    int code = real_domain.cq_open(domain, &plain, queue, context);
    if (code == 0)
        filter_queue(*queue);
    return code;
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **endpoint,
                         void *context)
{
    struct fi_info *plain = real_info(info);
    int code = real_domain.endpoint(domain, plain, endpoint, context);
    fi_freeinfo(plain);
    if (code == 0)
        filter_endpoint(*endpoint);
    return code;
}

static void filter_domain(struct fid_domain *domain)
{
    domain_fid = real_domain_fid = *domain->fid.ops;
    domain_fid.close = close_domain;
    domain->fid.ops = &domain_fid;
    domain_ops = real_domain = *domain->ops;
    domain_ops.cq_open = open_queue;
    domain_ops.endpoint = open_endpoint;
    domain->ops = &domain_ops;
    filter_regions(domain);
    domains_opened++;
}

/* Fabrics of all providers pass through, so each has a table of its own. */
struct fabric_table {
    struct fi_ops_fabric ops;
    const struct fi_ops_fabric *real;
};

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
                       void *context)
{
    const struct fi_ops_fabric *real = ((struct fabric_table *)fabric->ops)->real;
    if (!is_filtered(info))
        return real->domain(fabric, info, domain, context);
    struct fi_info *plain = real_info(info);
    int code = real->domain(fabric, plain, domain, context);
    fi_freeinfo(plain);
    if (code == 0)
        filter_domain(*domain);
    return code;
}

EXPORTED int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
    __typeof__(fi_fabric) *real = dlsym(RTLD_NEXT, "fi_fabric");
    int code = real(attr, fabric, context);
    struct fabric_table *table = code ? NULL : malloc(sizeof *table);
    if (table) {
        *table = (struct fabric_table){*(*fabric)->ops, (*fabric)->ops};
        table->ops.domain = open_domain;
        (*fabric)->ops = &table->ops;
    }
    return code;
}

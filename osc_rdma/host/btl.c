#include "host/btl.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <ompi/mca/bml/base/base.h>
#include <ompi/proc/proc.h>
#include <opal/mca/btl/base/base.h>

#include "core/mutex.h"
#include "core/packet.h"
#include "host/host.h"

enum {
    SMALLEST_LIMIT = 64
};

static bool alignment_suits(size_t alignment, size_t limit)
{
    return !(alignment & (alignment - 1)) && alignment <= RX_BTL_LARGEST_ALIGNMENT &&
           limit >= rx_max(alignment, SMALLEST_LIMIT);
}

/* A flush must be able to tell when a put has arrived. Before 5.0 the callback said so. */
static bool completes_remotely(const rx_btl *btl)
{
#ifdef MCA_BTL_FLAGS_RDMA_REMOTE_COMPLETION
    return btl->btl_flush || (btl->btl_flags & MCA_BTL_FLAGS_RDMA_REMOTE_COMPLETION);
#else
    return btl != NULL;
#endif
}

/* The one judgement by name. libfabric's net provider claims atomics that it lacks, and btl/ofi
 * ends the process at the first, so there is nothing to probe. Open MPI 5.0 leaves that provider
 * out itself. In 4.1 the provider's description is the first field after the module's common part.
 */
static bool only_claims_atomics(const rx_btl *btl)
{
#if OMPI_MAJOR_VERSION < 5
    enum {
        FI_TYPE_INFO = 0
    };
    static rx_mutex mutex; /* the text is in a buffer of libfabric's */
    static const rx_btl *judged;
    static bool verdict;
    if (strcmp(rx_btl_name(btl), "ofi") != 0)
        return false;
    rx_mutex_enter(&mutex);
    char *(*describe)(const void *, int) = btl == judged ? NULL : dlsym(RTLD_DEFAULT, "fi_tostr");
    if (describe)
        verdict = strstr(describe(*(void *const *)(btl + 1), FI_TYPE_INFO), "prov_name: net\n");
    judged = btl;
    bool lacking = verdict;
    rx_mutex_leave(&mutex);
    return lacking;
#else
    (void)btl;
    return false;
#endif
}

static bool suits_rdma(const rx_btl *btl)
{
    const uint32_t flags = MCA_BTL_FLAGS_RDMA | MCA_BTL_FLAGS_ATOMIC_FOPS;
    const uint32_t atomics = MCA_BTL_ATOMIC_SUPPORTS_ADD | MCA_BTL_ATOMIC_SUPPORTS_CSWAP;
    return (btl->btl_flags & flags) == flags && (btl->btl_atomic_flags & atomics) == atomics &&
           btl->btl_put && btl->btl_get && btl->btl_atomic_fop && btl->btl_atomic_cswap &&
           alignment_suits(btl->btl_put_alignment, btl->btl_put_limit) &&
           alignment_suits(btl->btl_get_alignment, btl->btl_get_limit) && completes_remotely(btl) &&
           !only_claims_atomics(btl);
}

size_t rx_btl_list_rdma(rx_btl **list, size_t capacity)
{
    size_t count = 0;
    if (!mca_bml_base_inited())
        return 0;
    opal_list_t *modules = &mca_btl_base_modules_initialized;
    for (opal_list_item_t *item = opal_list_get_first(modules); item != opal_list_get_end(modules);
         item = opal_list_get_next(item)) {
        rx_btl *btl = ((mca_btl_base_selected_module_t *)item)->btl_module;
        bool repeat = count > 0 && list[count - 1]->btl_component == btl->btl_component;
        if (count < capacity && !repeat && suits_rdma(btl))
            list[count++] = btl;
    }
    return count;
}

/* Shared-memory BTLs number their endpoints in order of addition, and every process must get the
 * same numbers. A PML that uses no BTLs has added none. */
static void connect_node(void)
{
    static rx_mutex mutex;
    static bool done;
    rx_mutex_enter(&mutex);
    size_t count = 0;
    ompi_proc_t **procs = done ? NULL : ompi_proc_get_allocated(&count);
    for (size_t i = 0; procs && i < count; i++) {
        if (procs[i] == ompi_proc_local() || OPAL_PROC_ON_LOCAL_NODE(procs[i]->super.proc_flags))
            mca_bml_base_get_endpoint(procs[i]);
    }
    free(procs);
    done = true;
    rx_mutex_leave(&mutex);
}

static mca_bml_base_endpoint_t *endpoints_of(ompi_group_t *group, int rank)
{
    return ompi_group_peer_lookup(group, rank)->proc_endpoints[OMPI_PROC_ENDPOINT_TAG_BML];
}

bool rx_btl_connect(ompi_group_t *group)
{
    if (!mca_bml_base_inited())
        return false;
    connect_node();
    for (int rank = 0; rank < ompi_group_size(group); rank++)
        mca_bml_base_get_endpoint(ompi_group_peer_lookup(group, rank));
    return true;
}

rx_link rx_btl_send_link(ompi_group_t *group, int rank)
{
    const mca_bml_base_endpoint_t *all = endpoints_of(group, rank);
    if (!all || all->btl_send.arr_size == 0)
        return (rx_link){NULL, NULL};
    return (rx_link){all->btl_send.bml_btls[0].btl, all->btl_send.bml_btls[0].btl_endpoint};
}

rx_endpoint *rx_btl_rdma_endpoint(ompi_group_t *group, int rank, const rx_btl *btl)
{
    const mca_bml_base_endpoint_t *all = endpoints_of(group, rank);
    for (size_t i = 0; all && i < all->btl_rdma.arr_size; i++) {
        if (all->btl_rdma.bml_btls[i].btl == btl)
            return all->btl_rdma.bml_btls[i].btl_endpoint;
    }
    return NULL;
}

/* Without the priority flag, even an idle socket waits for a pass of the event loop. */
#define SEND_FLAGS (MCA_BTL_DES_FLAGS_PRIORITY | MCA_BTL_DES_FLAGS_BTL_OWNERSHIP)

/* The first goes as a bare header, whose size not every BTL checks. The second is the part of a
 * lent message that stands in for the header that BTLs expect. */
enum {
    IMMEDIATE_BYTES = 64,
    HEAD_BYTES = 16
};

bool rx_btl_send_at_once(rx_link link, void *message, size_t length)
{
    return link.btl->btl_sendi && length <= IMMEDIATE_BYTES &&
           link.btl->btl_sendi(link.btl, link.endpoint, NULL, message, length, 0, MCA_BTL_NO_ORDER,
                               SEND_FLAGS, RX_BTL_TAG, NULL) == OPAL_SUCCESS;
}

mca_btl_base_descriptor_t *rx_btl_copy_message(rx_link link, const void *message, size_t length)
{
    mca_btl_base_descriptor_t *descriptor =
        link.btl->btl_alloc(link.btl, link.endpoint, MCA_BTL_NO_ORDER, length,
                            SEND_FLAGS | MCA_BTL_DES_SEND_ALWAYS_CALLBACK);
    if (descriptor) {
        memcpy(descriptor->des_segments[0].seg_addr.pval, message, length);
        descriptor->des_segments[0].seg_len = length;
    }
    return descriptor;
}

mca_btl_base_descriptor_t *rx_btl_lend_message(rx_link link, const void *message, size_t length)
{
    size_t rest = length - HEAD_BYTES;
    opal_convertor_t convertor;
    OBJ_CONSTRUCT(&convertor, opal_convertor_t);
    opal_convertor_copy_and_prepare_for_send(ompi_mpi_local_convertor, &MPI_BYTE->super, rest,
                                             (const char *)message + HEAD_BYTES, 0, &convertor);
    mca_btl_base_descriptor_t *descriptor =
        link.btl->btl_prepare_src(link.btl, link.endpoint, &convertor, MCA_BTL_NO_ORDER, HEAD_BYTES,
                                  &rest, SEND_FLAGS | MCA_BTL_DES_SEND_ALWAYS_CALLBACK);
    OBJ_DESTRUCT(&convertor);
    if (descriptor)
        memcpy(descriptor->des_segments[0].seg_addr.pval, message, HEAD_BYTES);
    return descriptor;
}

static rx_receiver *_Atomic listener;

/* A BTL that maps the sender's memory delivers a lent message in two segments. */
RX_NOINLINE static void deliver_joined(const mca_btl_base_segment_t *segments, size_t count)
{
    unsigned char *whole = rx_packet_new();
    if (!whole) {
        rx_say("out of memory for a message, which is lost. Free some, or raise the limits on it.");
        return;
    }
    size_t length = 0;
    for (size_t i = 0; i < count && segments[i].seg_len <= RX_PACKET_BYTES - length; i++) {
        memcpy(whole + length, segments[i].seg_addr.pval, segments[i].seg_len);
        length += segments[i].seg_len;
    }
    atomic_load (&listener)(whole, length);
    rx_packet_free(whole);
}

static void deliver(const mca_btl_base_segment_t *segments, size_t count)
{
    if (count > 1)
        deliver_joined(segments, count);
    else
        atomic_load (&listener)(segments[0].seg_addr.pval, segments[0].seg_len);
}

#if OMPI_MAJOR_VERSION >= 5
static void on_message(rx_btl *btl, const mca_btl_base_receive_descriptor_t *descriptor)
{
    (void)btl;
    deliver(descriptor->des_segments, descriptor->des_segment_count);
}
#else
static void on_message(rx_btl *btl, mca_btl_base_tag_t tag, mca_btl_base_descriptor_t *descriptor,
                       void *context)
{
    (void)btl;
    (void)tag;
    (void)context;
    deliver(descriptor->des_segments, descriptor->des_segment_count);
}
#endif

rx_status rx_btl_listen(rx_receiver *receiver)
{
    if (listener && mca_btl_base_active_message_trigger[RX_BTL_TAG].cbfunc == on_message)
        return RX_OK;
    listener = receiver;
    return mca_bml.bml_register(RX_BTL_TAG, on_message, NULL) == OMPI_SUCCESS ? RX_OK
                                                                              : RX_ERR_TRANSPORT;
}

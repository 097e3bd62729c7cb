#include "net/btl/send.h"

#include <string.h>

#include <ompi/mca/bml/base/base.h>
#include <opal/mca/btl/base/base.h>

#include "core/wire/packet.h"
#include "host/log.h"
#include "host/sampled_peers.h"
#include "net/btl/bml.h"

#define TAG MCA_BTL_TAG_OSC_RDMA

/* Without the priority flag, even an idle socket waits for a pass of the event loop. */
#define SEND_FLAGS (MCA_BTL_DES_FLAGS_PRIORITY | MCA_BTL_DES_FLAGS_BTL_OWNERSHIP)

enum {
    SMALLEST_SEND = 512,   /* below this a batch has no room beside the headers */
    HEADER_ALLOWANCE = 64, /* some BTLs count their own header against the send size */
    IMMEDIATE_BYTES = 64,  /* these go as a bare header, whose size not every BTL checks */
    COPY_LIMIT = 2048,
    HEAD_BYTES = 16 /* of a lent message, in place of the header that BTLs expect */
};

/* A BTL may report a send on another thread than the one that made it. The sender adds to this word
 * last and the callback reads it first, which orders the two whatever the BTL does. */
static rx_word sends_made;

static void follow_sender(void)
{
    (void)atomic_load_explicit(&sends_made, memory_order_acquire);
}

static void on_copy_sent(rx_btl *btl, rx_btl_endpoint *endpoint,
                         mca_btl_base_descriptor_t *descriptor, int status)
{
    (void)btl;
    (void)endpoint;
    RX_EXCLUDE_THREAD();
    follow_sender();
    rx_connection_sent(descriptor->des_cbdata, status == OPAL_SUCCESS);
}

static void on_packet_sent(rx_btl *btl, rx_btl_endpoint *endpoint,
                           mca_btl_base_descriptor_t *descriptor, int status)
{
    (void)btl;
    (void)endpoint;
    RX_EXCLUDE_THREAD();
    follow_sender();
    rx_outgoing *outgoing = descriptor->des_cbdata;
    rx_unsent *unsent = outgoing->unsent;
    rx_packet_free(outgoing);
    rx_connection_sent(unsent, status == OPAL_SUCCESS);
}

static mca_btl_base_descriptor_t *copy_message(rx_btl *btl, rx_btl_endpoint *endpoint,
                                               rx_outgoing *outgoing)
{
    mca_btl_base_descriptor_t *descriptor =
        btl->btl_alloc(btl, endpoint, MCA_BTL_NO_ORDER, outgoing->length,
                       SEND_FLAGS | MCA_BTL_DES_SEND_ALWAYS_CALLBACK);
    if (!descriptor)
        return NULL;
    memcpy(descriptor->des_segments[0].seg_addr.pval, rx_outgoing_message(outgoing),
           outgoing->length);
    descriptor->des_segments[0].seg_len = outgoing->length;
    descriptor->des_cbfunc = on_copy_sent;
    descriptor->des_cbdata = outgoing->unsent;
    return descriptor;
}

static mca_btl_base_descriptor_t *lend_message(rx_btl *btl, rx_btl_endpoint *endpoint,
                                               rx_outgoing *outgoing)
{
    const unsigned char *message = rx_outgoing_message(outgoing);
    size_t rest = outgoing->length - HEAD_BYTES;
    opal_convertor_t convertor;
    OBJ_CONSTRUCT(&convertor, opal_convertor_t);
    opal_convertor_copy_and_prepare_for_send(ompi_mpi_local_convertor, &MPI_BYTE->super, rest,
                                             message + HEAD_BYTES, 0, &convertor);
    mca_btl_base_descriptor_t *descriptor =
        btl->btl_prepare_src(btl, endpoint, &convertor, MCA_BTL_NO_ORDER, HEAD_BYTES, &rest,
                             SEND_FLAGS | MCA_BTL_DES_SEND_ALWAYS_CALLBACK);
    OBJ_DESTRUCT(&convertor);
    if (!descriptor)
        return NULL;
    memcpy(descriptor->des_segments[0].seg_addr.pval, message, HEAD_BYTES);
    descriptor->des_cbfunc = on_packet_sent;
    descriptor->des_cbdata = outgoing;
    return descriptor;
}

static bool send_at_once(rx_btl *btl, rx_btl_endpoint *endpoint, rx_outgoing *outgoing)
{
    return btl->btl_sendi && outgoing->length <= IMMEDIATE_BYTES &&
           btl->btl_sendi(btl, endpoint, NULL, rx_outgoing_message(outgoing), outgoing->length, 0,
                          MCA_BTL_NO_ORDER, SEND_FLAGS, TAG, NULL) == OPAL_SUCCESS;
}

static bool finish(rx_outgoing *outgoing, bool well)
{
    rx_connection_sent(outgoing->unsent, well);
    rx_packet_free(outgoing);
    return true;
}

/* A short message is copied, unless the BTL has no buffer for it; some never have. */
static bool send_by(rx_btl *btl, rx_btl_endpoint *endpoint, rx_outgoing *outgoing)
{
    RX_ASSERT(!rx_on_progress_thread());
    if (!btl || send_at_once(btl, endpoint, outgoing))
        return finish(outgoing, btl);
    mca_btl_base_descriptor_t *copy =
        outgoing->length <= COPY_LIMIT ? copy_message(btl, endpoint, outgoing) : NULL;
    mca_btl_base_descriptor_t *descriptor = copy ? copy : lend_message(btl, endpoint, outgoing);
    if (!descriptor)
        return false;
    rx_count(&sends_made, 1);
    int code = btl->btl_send(btl, endpoint, descriptor, TAG);
    if (code >= 0 || code == OPAL_ERR_RESOURCE_BUSY) {
        rx_packet_free(copy ? outgoing : NULL);
        return true;
    }
    btl->btl_free(btl, descriptor);
    return !rx_btl_is_busy(code) && finish(outgoing, false);
}

static bool send_message(rx_outgoing *outgoing)
{
    return send_by(outgoing->connection->transport, outgoing->connection->endpoint, outgoing);
}

static rx_receiver *_Atomic receive;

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
    atomic_load (&receive)(whole, length);
    rx_packet_free(whole);
}

static void on_message(RX_BTL_RECEIVE_PARAMETERS)
{
    const mca_btl_base_segment_t *segments = descriptor->des_segments;
    (void)btl;
    RX_EXCLUDE_THREAD();
    if (descriptor->des_segment_count > 1)
        deliver_joined(segments, descriptor->des_segment_count);
    else
        atomic_load (&receive)(segments[0].seg_addr.pval, segments[0].seg_len);
}

/* One callback serves all windows. It is never removed, since a late message would crash on an
 * empty slot. */
static rx_status start_listening(rx_listener *listener, ompi_communicator_t *comm,
                                 rx_receiver *receiver)
{
    (void)listener;
    (void)comm;
    if (receive && mca_btl_base_active_message_trigger[TAG].cbfunc == on_message)
        return RX_OK;
    receive = receiver;
    return mca_bml.bml_register(TAG, on_message, NULL) == OMPI_SUCCESS ? RX_OK : RX_ERR_TRANSPORT;
}

static rx_btl *find_btl(ompi_group_t *group, int rank, rx_btl_endpoint **endpoint)
{
    rx_btl *btl = rx_bml_send_endpoint(group, rank, endpoint);
    return btl && btl->btl_max_send_size >= SMALLEST_SEND ? btl : NULL;
}

static size_t send_limit_of(const rx_btl *btl)
{
    return rx_min(btl->btl_max_send_size, RX_PACKET_BYTES) - HEADER_ALLOWANCE;
}

/* A rank that is not sampled may turn out to be out of reach, and every send to it then fails. */
static void connect_peer(rx_connection *connection, const rx_listener *listener)
{
    rx_btl_endpoint *endpoint = NULL;
    rx_btl *btl = find_btl(listener->group, connection->rank, &endpoint);
    connection->send_limit = btl ? send_limit_of(btl) : SMALLEST_SEND;
    connection->transport = btl;
    connection->endpoint = endpoint;
    connection->progress = btl ? btl->btl_component->btl_progress : NULL;
}

bool rx_btl_send_in_group(rx_outgoing *outgoing, ompi_group_t *group)
{
    rx_btl_endpoint *endpoint = NULL;
    rx_btl *btl = find_btl(group, outgoing->connection->rank, &endpoint);
    return send_by(btl && outgoing->length <= send_limit_of(btl) ? btl : NULL, endpoint, outgoing);
}

/* A PML with a network of its own is a better carrier than whatever BTL is left. */
static bool reaches(ompi_group_t *group)
{
    if (!rx_bml_serves_pml() || !rx_bml_connect(group))
        return false;
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        rx_btl_endpoint *endpoint;
        if (rank != ompi_group_rank(group) && rx_is_sampled_peer(group, rank) &&
            !find_btl(group, rank, &endpoint))
            return false;
    }
    return true;
}

size_t rx_btl_tcp_limit(ompi_group_t *group)
{
    size_t limit = 0;
    if (!ompi_group_have_remote_peers(group) || !reaches(group))
        return 0;
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        if (rank == ompi_group_rank(group) || !rx_is_sampled_peer(group, rank) ||
            rx_shares_node(group, rank))
            continue;
        rx_btl_endpoint *endpoint;
        const rx_btl *btl = find_btl(group, rank, &endpoint);
        if (strcmp(btl->btl_component->btl_version.mca_component_name, "tcp") != 0)
            return 0;
        limit = send_limit_of(btl);
    }
    return limit;
}

const rx_carrier rx_btl_carrier = {
    .name = "btl",
    .reaches = reaches,
    .listen = start_listening,
    .connect = connect_peer,
    .send = send_message,
};

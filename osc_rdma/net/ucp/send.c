#include "net/ucp/send.h"

#include "core/wire/packet.h"
#include "net/ucp/peers.h"

enum {
    MESSAGE_ID = 0,
    SEND_LIMIT = 63 * 1024 /* over TCP, UCX sends up to 64 KiB in one piece and with no copy */
};

/* Changed inside the worker. */
static rx_receiver *receive;

static ucs_status_t on_message(void *argument, const void *header, size_t header_length, void *data,
                               size_t length, const ucp_am_recv_param_t *params)
{
    (void)argument;
    (void)header;
    (void)header_length;
    (void)params;
    receive(data, length);
    return UCS_OK;
}

/* One handler serves all windows. */
static ucs_status_t install(rx_receiver *receiver)
{
    ucp_am_handler_param_t params = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB,
        .id = MESSAGE_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = on_message,
    };
    rx_ucp_enter();
    ucs_status_t status =
        receive ? UCS_OK : rx_ucx.ucp_worker_set_am_recv_handler(rx_ucp.worker.handle, &params);
    if (!status)
        receive = receiver;
    rx_ucp_leave();
    return status;
}

rx_status rx_ucp_listen(rx_listener *listener, ompi_communicator_t *comm, rx_receiver *receiver)
{
    (void)comm;
    return install(receiver) ? RX_ERR_TRANSPORT
                             : rx_address_table_watch(&rx_ucp_addresses, listener);
}

void rx_ucp_stop_listening(rx_listener *listener)
{
    rx_address_table_unwatch(&rx_ucp_addresses, listener);
}

void rx_ucp_connect(rx_connection *connection, const rx_listener *listener)
{
    connection->endpoint = rx_ucp_peer_of(listener->group, connection->rank);
    connection->send_limit = SEND_LIMIT;
    connection->progress = rx_ucp_progress;
}

static void finish(rx_outgoing *outgoing, bool well)
{
    rx_unsent *unsent = outgoing->unsent;
    rx_packet_free(outgoing);
    rx_connection_sent(unsent, well);
}

static void on_sent(void *request, ucs_status_t status, void *outgoing)
{
    rx_ucx.ucp_request_free(request);
    finish(outgoing, status == UCS_OK);
}

/* Always eager, since a rendezvous would cost a round trip, and credits bound what is under way. */
bool rx_ucp_send(rx_outgoing *outgoing)
{
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .flags = UCP_AM_SEND_FLAG_EAGER,
        .cb.send = on_sent,
        .user_data = outgoing,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    rx_ucp_enter();
    ucp_ep_h endpoint = rx_ucp_endpoint(outgoing->connection->endpoint);
    ucs_status_ptr_t outcome =
        endpoint ? rx_ucx.ucp_am_send_nbx(endpoint, MESSAGE_ID, NULL, 0,
                                          rx_outgoing_message(outgoing), outgoing->length, &params)
                 : NULL;
    rx_ucp_leave();
    if (!UCS_PTR_IS_PTR(outcome))
        finish(outgoing, endpoint && !outcome);
    return true;
}

void rx_ucp_forget_receiver(void)
{
    receive = NULL;
}

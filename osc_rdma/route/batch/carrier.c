#include "route/batch/carrier.h"

#include "route/batch/envelope.h"
#include "route/batch/receive.h"
#include "window/fault.h"

rx_status rx_carrier_start(rx_window *win)
{
    rx_routing *routing = rx_routing_of(win);
    routing->listener.group = win->ompi_win->w_group;
    rx_status status =
        routing->carrier->listen(&routing->listener, win->control_messages.comm, rx_receive);
    win->fault.loss = routing->listener.loss;
    return status;
}

void rx_carrier_stop(rx_window *win)
{
    rx_routing *routing = rx_routing_of(win);
    win->fault.loss = NULL;
    if (routing->carrier->stop_listening)
        routing->carrier->stop_listening(&routing->listener);
    routing->listener.port = NULL;
    routing->listener.loss = NULL;
}

static void on_failure(const rx_connection *connection)
{
    rx_window_break(connection->owner, connection->rank, RX_ERR_TRANSPORT);
}

uint32_t rx_carrier_connect(rx_connection *connection, const rx_peer *peer)
{
    rx_routing *routing = rx_routing_of(peer->win);
    *connection = (rx_connection){.carrier = routing->carrier,
                                  .owner = peer->win,
                                  .total = &routing->unsent,
                                  .fail = on_failure,
                                  .rank = peer->rank,
                                  .window = peer->member.id,
                                  .is_near = rx_window_is_near(peer->win, peer->rank),
                                  .permit = rx_permit_of(peer),
                                  .least_put = 96 * 1024,
                                  .largest_put = 16 << 20};
    routing->carrier->connect(connection, &routing->listener);
    return (uint32_t)(connection->send_limit - sizeof(rx_header));
}

rx_status rx_carrier_take_results(rx_channel *channel, const rx_header *header, const void *data,
                                  size_t length)
{
    rx_status refusal = header->status == RX_ERR_RANGE ? RX_ERR_RANGE : RX_ERR_MALFORMED;
    if (length != (header->status ? 0 : header->reply))
        return RX_ERR_MALFORMED;
    if (header->status == RX_ERR_TRANSPORT || header->status == RX_ERR_MEMORY)
        return header->status;
    if (header->status)
        rx_window_refused(channel->peer->win, channel->peer->rank, refusal);
    return rx_results_deliver(&channel->results, data, header->reply,
                              header->status ? refusal : RX_OK);
}

rx_status rx_carrier_await_sends(rx_connection *connection)
{
    rx_status status = RX_OK;
    rx_pending_mark mark = rx_pending_now(&connection->unsent);
    for (rx_waiter waiter = rx_waiter_for(connection->owner, connection->rank, RX_FOR_SENDS);
         !status && !rx_pending_has_passed(&connection->unsent, &mark);)
        status = rx_waiter_pause(&waiter);
    return status;
}

void rx_carrier_drain(rx_window *win)
{
    rx_waiter waiter = rx_waiter_for(win, RX_ANY_RANK, RX_FOR_SENDS);
    while (rx_routing_of(win)->unsent && !win->fault.has_dead && !rx_waiter_pause(&waiter))
        continue;
}

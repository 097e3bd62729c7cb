#include "host/comm.h"

#include <ompi/mca/coll/coll.h>
#include <ompi/mca/pml/pml.h>

#include "host/progress.h"

static rx_status outcome(int code)
{
    return code == OMPI_SUCCESS ? RX_OK : RX_ERR_TRANSPORT;
}

rx_status rx_comm_allgather(ompi_communicator_t *comm, const void *mine, void *all, size_t size)
{
    return outcome(comm->c_coll->coll_allgather(mine, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE,
                                                comm, comm->c_coll->coll_allgather_module));
}

rx_status rx_comm_sum(ompi_communicator_t *comm, int *value)
{
    int mine = *value;
    return outcome(comm->c_coll->coll_allreduce(&mine, value, 1, MPI_INT, MPI_SUM, comm,
                                                comm->c_coll->coll_allreduce_module));
}

rx_status rx_comm_private(ompi_communicator_t *comm, ompi_communicator_t **copy)
{
    ompi_communicator_t *made;
    if (ompi_comm_split(comm, 0, ompi_comm_rank(comm), &made, false) != OMPI_SUCCESS)
        return RX_ERR_SETUP;
    *copy = made;
    return RX_OK;
}

ompi_request_t *rx_comm_send(ompi_communicator_t *comm, int rank, rx_tag tag, const void *data,
                             size_t length)
{
    ompi_request_t *request;
    int code = MCA_PML_CALL(
        isend(data, length, MPI_BYTE, rank, (int)tag, MCA_PML_BASE_SEND_STANDARD, comm, &request));
    return code == OMPI_SUCCESS ? request : NULL;
}

ompi_request_t *rx_comm_receive(ompi_communicator_t *comm, rx_tag tag, void *data, size_t capacity)
{
    ompi_request_t *request;
    int code =
        MCA_PML_CALL(irecv(data, capacity, MPI_BYTE, MPI_ANY_SOURCE, (int)tag, comm, &request));
    return code == OMPI_SUCCESS ? request : NULL;
}

rx_status rx_comm_finish(ompi_request_t *request)
{
    rx_status status = outcome(request->req_status.MPI_ERROR);
    ompi_request_free(&request);
    return status;
}

void rx_comm_withdraw(ompi_request_t *request)
{
    if (!request)
        return;
    if (!rx_comm_is_done(request))
        ompi_request_cancel(request);
    for (unsigned turns = 0; !rx_comm_is_done(request);)
        rx_pause(&turns);
    ompi_request_free(&request);
}

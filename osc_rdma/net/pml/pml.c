#include "net/pml/pml.h"

#include <ompi/mca/mtl/base/base.h>
#include <ompi/mca/pml/base/base.h>

bool rx_pml_is_ucx(void)
{
    return !strcmp(mca_pml_base_selected_component.pmlm_version.mca_component_name, "ucx");
}

bool rx_pml_is_ofi(void)
{
    const mca_mtl_base_component_t *mtl = ompi_mtl_base_selected_component;
    return !strcmp(mca_pml_base_selected_component.pmlm_version.mca_component_name, "cm") && mtl &&
           !strcmp(mtl->mtl_version.mca_component_name, "ofi");
}

static ompi_request_t *start_send(ompi_communicator_t *comm, int rank, rx_tag tag, const void *data,
                                  size_t length, mca_pml_base_send_mode_t mode)
{
    ompi_request_t *request;
    int code = MCA_PML_CALL(isend(data, length, MPI_BYTE, rank, (int)tag, mode, comm, &request));
    return code == OMPI_SUCCESS ? request : NULL;
}

ompi_request_t *rx_pml_send(ompi_communicator_t *comm, int rank, rx_tag tag, const void *data,
                            size_t length)
{
    return start_send(comm, rank, tag, data, length, MCA_PML_BASE_SEND_STANDARD);
}

ompi_request_t *rx_pml_send_matched(ompi_communicator_t *comm, int rank, rx_tag tag,
                                    const void *data, size_t length)
{
    return start_send(comm, rank, tag, data, length, MCA_PML_BASE_SEND_SYNCHRONOUS);
}

ompi_request_t *rx_pml_receive(ompi_communicator_t *comm, int rank, rx_tag tag, void *data,
                               size_t capacity)
{
    ompi_request_t *request;
    int code = MCA_PML_CALL(irecv(data, capacity, MPI_BYTE, rank, (int)tag, comm, &request));
    return code == OMPI_SUCCESS ? request : NULL;
}

size_t rx_pml_wait(ompi_request_t *request)
{
    ompi_status_public_t status;
    return request && !ompi_request_wait(&request, &status) ? status._ucount : 0;
}

rx_status rx_pml_finish(ompi_request_t *request)
{
    bool well = request->req_status.MPI_ERROR == OMPI_SUCCESS;
    ompi_request_free(&request);
    return well ? RX_OK : RX_ERR_TRANSPORT;
}

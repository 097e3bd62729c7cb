#include "host/smsc.h"

#if OMPI_MAJOR_VERSION >= 5

#include <opal/mca/smsc/smsc.h>

#include "core/threads/biased.h"

static char out_of_reach; /* its address stands for the endpoint of such a peer */

static void *connect_to(ompi_group_t *group, int rank)
{
    if (!mca_smsc || mca_smsc_base_has_feature(MCA_SMSC_FEATURE_REQUIRE_REGISTRATION))
        return &out_of_reach;
    void *endpoint = mca_smsc->get_endpoint(&ompi_group_peer_lookup(group, rank)->super);
    return endpoint ? endpoint : &out_of_reach;
}

static void give_back(void *endpoint)
{
    if (endpoint && endpoint != &out_of_reach)
        mca_smsc->return_endpoint(endpoint);
}

bool rx_smsc_reaches(rx_smsc_peer *self, ompi_group_t *group, int rank)
{
    if (rx_on_progress_thread())
        return false;
    if (!self->endpoint) {
        void *made = connect_to(group, rank), *none = NULL;
        if (!atomic_compare_exchange_strong(&self->endpoint, &none, made))
            give_back(made);
    }
    return self->endpoint != &out_of_reach;
}

rx_status rx_smsc_copy(rx_smsc_peer *self, bool writing, uint64_t local, uint64_t remote,
                       uint64_t bytes)
{
    RX_ASSERT(self->endpoint && self->endpoint != &out_of_reach);
    int code = (writing ? mca_smsc->copy_to : mca_smsc->copy_from)(
        self->endpoint, rx_pointer(local), rx_pointer(remote), bytes, NULL);
    return code == OPAL_SUCCESS ? RX_OK : RX_ERR_TRANSPORT;
}

void rx_smsc_close(rx_smsc_peer *self)
{
    give_back(atomic_exchange(&self->endpoint, NULL));
}

#else

bool rx_smsc_reaches(rx_smsc_peer *self, ompi_group_t *group, int rank)
{
    (void)self, (void)group, (void)rank;
    return false;
}

rx_status rx_smsc_copy(rx_smsc_peer *self, bool writing, uint64_t local, uint64_t remote,
                       uint64_t bytes)
{
    (void)self, (void)writing, (void)local, (void)remote, (void)bytes;
    return RX_ERR_TRANSPORT;
}

void rx_smsc_close(rx_smsc_peer *self)
{
    (void)self;
}

#endif

/* For configure: whether the headers made from a source fit the installed Open MPI. With an
 * argument it starts MPI, and looks at live objects too. */
#include "host/abi_check.h"

int main(int argc, char **argv)
{
    if (!rx_abi_matches())
        return 1;
    if (argc == 1)
        return 0;
    MPI_Init(&argc, &argv);
    bool fit = rx_abi_objects_match(MPI_COMM_WORLD);
    MPI_Finalize();
    return !fit;
}

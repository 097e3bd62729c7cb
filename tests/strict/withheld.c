/* A BTL that was named but lacks an operation that the rdma route needs is refused, by name, on
 * every rank. The job's settings withhold the operation. */
#include "sabotage.h"

int main(int argc, char **argv)
{
    test_start(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_case("a named BTL lacks an operation");
    static const enum flavour flavours[] = {FLAVOUR_CREATE, FLAVOUR_DYNAMIC};
    for (int i = 0; i < LENGTH(flavours); i++) {
        int code;
        complaints_catch();
        struct window *w = window_try((struct window_spec){flavours[i], .size = KIB}, &code);
        check_equal(complaints_count("strict"), 1);
        require(!w, "the window was made");
    }
    return test_finish();
}

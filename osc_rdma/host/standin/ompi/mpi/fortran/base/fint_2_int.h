/* Stands in for a header that Debian omits. The host's op.h needs one conversion from it. */
#ifndef RDMAX_STANDIN_FINT_H
#define RDMAX_STANDIN_FINT_H

#define OMPI_INT_2_FINT(value) ((MPI_Fint)(value))

#endif

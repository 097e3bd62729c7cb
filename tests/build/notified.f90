! Every call of rdmax_f08, between two neighbours in a ring.
program notified
  use mpi_f08
  use rdmax_f08
  implicit none
  integer, asynchronous :: cells(4) = 0, sent(2), got(4), single
  integer(MPI_COUNT_KIND) :: value
  integer(MPI_ADDRESS_KIND), parameter :: zero = 0, two = 2
  integer :: rank, ranks, next, count, code
  type(MPI_Request) :: requests(4)
  type(MPI_Win) :: win

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  next = mod(rank + 1, ranks)
  sent = [3, 5]
  single = 7
  call MPI_Win_create(cells, 8 * two, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
  call MPIX_Win_set_num_notify(win, MPI_INFO_NULL, 2)
  call MPIX_Win_get_num_notify(win, next, count)
  call MPI_Win_lock_all(0, win)

  call MPIX_Put_notify(sent, 2, MPI_INTEGER, next, zero, 2, MPI_INTEGER, 1, win)
  call MPIX_Rput_notify(single, 1, MPI_INTEGER, next, two, 1, MPI_INTEGER, 1, win, requests(1))
  call MPIX_Win_wait_notify_value(win, 1, 2_MPI_COUNT_KIND)
  if (count /= 2 .or. any(cells /= [3, 5, 7, 0])) error stop 'puts'
  call MPI_Win_flush_all(win)
  call MPI_Barrier(MPI_COMM_WORLD)

  call MPIX_Accumulate_notify(sent, 1, MPI_INTEGER, next, two, 1, MPI_INTEGER, MPI_SUM, 0, win)
  call MPIX_Raccumulate_notify(sent, 1, MPI_INTEGER, next, two, 1, MPI_INTEGER, MPI_SUM, 0, win, &
                               requests(2))
  call MPIX_Get_accumulate_notify(sent, 1, MPI_INTEGER, got(1), 1, MPI_INTEGER, next, two, 1, &
                                  MPI_INTEGER, MPI_SUM, 0, win)
  call MPIX_Rget_accumulate_notify(sent, 1, MPI_INTEGER, got(2), 1, MPI_INTEGER, next, two, 1, &
                                   MPI_INTEGER, MPI_SUM, 0, win, requests(3))
  call MPIX_Get_notify(got(3), 1, MPI_INTEGER, next, zero, 1, MPI_INTEGER, 0, win)
  call MPIX_Rget_notify(got(4), 1, MPI_INTEGER, next, zero + 1, 1, MPI_INTEGER, 0, win, requests(4))
  call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)
  call MPI_Win_flush_all(win)
  call MPI_Barrier(MPI_COMM_WORLD)
  call MPIX_Win_reset_notify_value(win, 0, value)
  if (value /= 6 .or. cells(3) /= 19 .or. any(got /= [13, 16, 3, 5])) error stop 'the others'

  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN)
  call MPIX_Win_get_notify_value(win, 0, value, code)
  if (code /= MPI_SUCCESS .or. value /= 0) error stop 'the reset'
  call MPIX_Win_get_notify_value(win, 2, value, code)
  if (code /= MPI_ERR_ARG) error stop 'the error'
  call MPI_Win_unlock_all(win)
  call MPI_Win_free(win)
  call MPI_Finalize()
  if (rank == 0) print '(a)', 'all calls work'
end program

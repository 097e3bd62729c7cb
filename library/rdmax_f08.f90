! Fortran 2008 bindings of rdmax.h. Compile this file with the program, and link with -lrdmax.
! Buffers must be contiguous; a datatype describes any other shape.
module rdmax_f08
  use, intrinsic :: iso_c_binding, only: c_int, c_int64_t, c_intptr_t
  use mpi_f08, only: MPI_Datatype, MPI_Info, MPI_Op, MPI_Request, MPI_Win
  implicit none
  private :: c_int, c_int64_t, c_intptr_t

  interface
    subroutine MPIX_Win_set_num_notify(win, info, count, ierror) &
        bind(C, name="rdmax_f08_win_set_num_notify")
      import
      type(MPI_Win), intent(in) :: win
      type(MPI_Info), intent(in) :: info
      integer(c_int), intent(in) :: count
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Win_get_num_notify(win, rank, count, ierror) &
        bind(C, name="rdmax_f08_win_get_num_notify")
      import
      type(MPI_Win), intent(in) :: win
      integer(c_int), intent(in) :: rank
      integer(c_int), intent(out) :: count
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Win_get_notify_value(win, index, value, ierror) &
        bind(C, name="rdmax_f08_win_get_notify_value")
      import
      type(MPI_Win), intent(in) :: win
      integer(c_int), intent(in) :: index
      integer(c_int64_t), intent(out) :: value
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Win_reset_notify_value(win, index, value, ierror) &
        bind(C, name="rdmax_f08_win_reset_notify_value")
      import
      type(MPI_Win), intent(in) :: win
      integer(c_int), intent(in) :: index
      integer(c_int64_t), intent(out) :: value
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Win_wait_notify_value(win, index, value, ierror) &
        bind(C, name="rdmax_f08_win_wait_notify_value")
      import
      type(MPI_Win), intent(in) :: win
      integer(c_int), intent(in) :: index
      integer(c_int64_t), intent(in) :: value
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Put_notify(origin_addr, origin_count, origin_datatype, target_rank, &
        target_disp, target_count, target_datatype, index, win, ierror) &
        bind(C, name="rdmax_f08_put_notify")
      import
      type(*), dimension(..), contiguous, asynchronous, intent(in) :: origin_addr
      integer(c_int), intent(in) :: origin_count, target_rank, target_count, index
      type(MPI_Datatype), intent(in) :: origin_datatype, target_datatype
      integer(c_intptr_t), intent(in) :: target_disp
      type(MPI_Win), intent(in) :: win
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Get_notify(origin_addr, origin_count, origin_datatype, target_rank, &
        target_disp, target_count, target_datatype, index, win, ierror) &
        bind(C, name="rdmax_f08_get_notify")
      import
      type(*), dimension(..), contiguous, asynchronous :: origin_addr
      integer(c_int), intent(in) :: origin_count, target_rank, target_count, index
      type(MPI_Datatype), intent(in) :: origin_datatype, target_datatype
      integer(c_intptr_t), intent(in) :: target_disp
      type(MPI_Win), intent(in) :: win
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Accumulate_notify(origin_addr, origin_count, origin_datatype, target_rank, &
        target_disp, target_count, target_datatype, op, index, win, ierror) &
        bind(C, name="rdmax_f08_accumulate_notify")
      import
      type(*), dimension(..), contiguous, asynchronous, intent(in) :: origin_addr
      integer(c_int), intent(in) :: origin_count, target_rank, target_count, index
      type(MPI_Datatype), intent(in) :: origin_datatype, target_datatype
      integer(c_intptr_t), intent(in) :: target_disp
      type(MPI_Op), intent(in) :: op
      type(MPI_Win), intent(in) :: win
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Get_accumulate_notify(origin_addr, origin_count, origin_datatype, &
        result_addr, result_count, result_datatype, target_rank, target_disp, target_count, &
        target_datatype, op, index, win, ierror) &
        bind(C, name="rdmax_f08_get_accumulate_notify")
      import
      type(*), dimension(..), contiguous, asynchronous, intent(in) :: origin_addr
      type(*), dimension(..), contiguous, asynchronous :: result_addr
      integer(c_int), intent(in) :: origin_count, result_count, target_rank, target_count, index
      type(MPI_Datatype), intent(in) :: origin_datatype, result_datatype, target_datatype
      integer(c_intptr_t), intent(in) :: target_disp
      type(MPI_Op), intent(in) :: op
      type(MPI_Win), intent(in) :: win
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Rput_notify(origin_addr, origin_count, origin_datatype, target_rank, &
        target_disp, target_count, target_datatype, index, win, request, ierror) &
        bind(C, name="rdmax_f08_rput_notify")
      import
      type(*), dimension(..), contiguous, asynchronous, intent(in) :: origin_addr
      integer(c_int), intent(in) :: origin_count, target_rank, target_count, index
      type(MPI_Datatype), intent(in) :: origin_datatype, target_datatype
      integer(c_intptr_t), intent(in) :: target_disp
      type(MPI_Win), intent(in) :: win
      type(MPI_Request), intent(out) :: request
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Rget_notify(origin_addr, origin_count, origin_datatype, target_rank, &
        target_disp, target_count, target_datatype, index, win, request, ierror) &
        bind(C, name="rdmax_f08_rget_notify")
      import
      type(*), dimension(..), contiguous, asynchronous :: origin_addr
      integer(c_int), intent(in) :: origin_count, target_rank, target_count, index
      type(MPI_Datatype), intent(in) :: origin_datatype, target_datatype
      integer(c_intptr_t), intent(in) :: target_disp
      type(MPI_Win), intent(in) :: win
      type(MPI_Request), intent(out) :: request
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Raccumulate_notify(origin_addr, origin_count, origin_datatype, target_rank, &
        target_disp, target_count, target_datatype, op, index, win, request, ierror) &
        bind(C, name="rdmax_f08_raccumulate_notify")
      import
      type(*), dimension(..), contiguous, asynchronous, intent(in) :: origin_addr
      integer(c_int), intent(in) :: origin_count, target_rank, target_count, index
      type(MPI_Datatype), intent(in) :: origin_datatype, target_datatype
      integer(c_intptr_t), intent(in) :: target_disp
      type(MPI_Op), intent(in) :: op
      type(MPI_Win), intent(in) :: win
      type(MPI_Request), intent(out) :: request
      integer(c_int), optional, intent(out) :: ierror
    end subroutine

    subroutine MPIX_Rget_accumulate_notify(origin_addr, origin_count, origin_datatype, &
        result_addr, result_count, result_datatype, target_rank, target_disp, target_count, &
        target_datatype, op, index, win, request, ierror) &
        bind(C, name="rdmax_f08_rget_accumulate_notify")
      import
      type(*), dimension(..), contiguous, asynchronous, intent(in) :: origin_addr
      type(*), dimension(..), contiguous, asynchronous :: result_addr
      integer(c_int), intent(in) :: origin_count, result_count, target_rank, target_count, index
      type(MPI_Datatype), intent(in) :: origin_datatype, result_datatype, target_datatype
      integer(c_intptr_t), intent(in) :: target_disp
      type(MPI_Op), intent(in) :: op
      type(MPI_Win), intent(in) :: win
      type(MPI_Request), intent(out) :: request
      integer(c_int), optional, intent(out) :: ierror
    end subroutine
  end interface
end module

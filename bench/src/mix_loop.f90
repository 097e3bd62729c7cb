! The timed loop of a mixed cell through the Fortran bindings: see mix.h and mix_loop.c.
module mix
  use, intrinsic :: iso_c_binding
  use mpi
  implicit none

  enum, bind(c)
    enumerator :: put, get, acc, get_acc, fop, cas, rput, rget, racc, rget_acc
  end enum
  enum, bind(c)
    enumerator :: by_flush, by_exclusive, by_shared, by_fence, by_pscw
  end enum

  type, bind(c) :: mix_calls
    type(c_ptr) :: source, result
    integer(c_intptr_t) :: start, own_step, target_step
    integer(c_int) :: which, epoch, burst, is_origin, peer, own_count, target_count
    integer(c_int) :: own_is_fresh, target_is_fresh, win, own_type, target_type, op, group
  end type

  type(c_funptr), bind(c, name='mix_timed_loop') :: timed_loop

  interface
    integer(c_int) function mix_fresh_type() bind(c)
      import
    end function
    integer(c_int) function bench_main(argc, argv) bind(c)
      import
      integer(c_int), value :: argc
      type(c_ptr) :: argv(*)
    end function
  end interface

contains

  subroutine burst(c, source, result, requests)
    type(mix_calls), intent(in) :: c
    character(c_char) :: source(0:*), result(0:*)
    integer :: requests(0:*), k, n, m, own, spread, fresh, e
    integer(MPI_ADDRESS_KIND) :: at, i
    n = c%own_count
    m = c%target_count
    own = c%own_type
    spread = c%target_type
    do k = 0, c%burst - 1
      i = k * c%own_step
      at = c%start + k * c%target_step
      fresh = MPI_DATATYPE_NULL
      if (c%own_is_fresh + c%target_is_fresh /= 0) fresh = mix_fresh_type()
      if (c%own_is_fresh /= 0) own = fresh
      if (c%target_is_fresh /= 0) spread = fresh
      select case (c%which)
      case (put)
        call MPI_Put(source(i), n, own, c%peer, at, m, spread, c%win, e)
      case (get)
        call MPI_Get(result(i), n, own, c%peer, at, m, spread, c%win, e)
      case (acc)
        call MPI_Accumulate(source(i), n, own, c%peer, at, m, spread, c%op, c%win, e)
      case (get_acc)
        call MPI_Get_accumulate(source(i), n, own, result(i), n, own, c%peer, at, m, spread, &
                                c%op, c%win, e)
      case (fop)
        call MPI_Fetch_and_op(source(i), result(i), own, c%peer, at, c%op, c%win, e)
      case (cas)
        call MPI_Compare_and_swap(source(i), source(i + c%burst * c%own_step), result(i), own, &
                                  c%peer, at, c%win, e)
      case (rput)
        call MPI_Rput(source(i), n, own, c%peer, at, m, spread, c%win, requests(k), e)
      case (rget)
        call MPI_Rget(result(i), n, own, c%peer, at, m, spread, c%win, requests(k), e)
      case (racc)
        call MPI_Raccumulate(source(i), n, own, c%peer, at, m, spread, c%op, c%win, requests(k), e)
      case default
        call MPI_Rget_accumulate(source(i), n, own, result(i), n, own, c%peer, at, m, spread, &
                                 c%op, c%win, requests(k), e)
      end select
      if (fresh /= MPI_DATATYPE_NULL) call MPI_Type_free(fresh, e)
    end do
    if (c%which >= rput) call MPI_Waitall(c%burst, requests, MPI_STATUSES_IGNORE, e)
  end subroutine

  subroutine mix_loop_in_fortran(c, iterations) bind(c)
    type(mix_calls), intent(in) :: c
    integer(c_long), value :: iterations
    character(c_char), pointer, contiguous :: source(:), result(:)
    integer :: requests(c%burst), e
    integer(c_long) :: i
    call c_f_pointer(c%source, source, [2 * c%burst * c%own_step])
    call c_f_pointer(c%result, result, [c%burst * c%own_step])
    do i = 1, iterations
      select case (c%epoch)
      case (by_flush)
        call burst(c, source, result, requests)
        if (c%which /= rget .and. c%which /= rget_acc) call MPI_Win_flush(c%peer, c%win, e)
      case (by_exclusive, by_shared)
        call MPI_Win_lock(merge(MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE, c%epoch == by_shared), &
                          c%peer, 0, c%win, e)
        call burst(c, source, result, requests)
        call MPI_Win_unlock(c%peer, c%win, e)
      case (by_fence)
        if (c%is_origin /= 0) call burst(c, source, result, requests)
        call MPI_Win_fence(0, c%win, e)
      case default
        if (c%is_origin /= 0) then
          call MPI_Win_start(c%group, 0, c%win, e)
          call burst(c, source, result, requests)
          call MPI_Win_complete(c%win, e)
        else
          call MPI_Win_post(c%group, 0, c%win, e)
          call MPI_Win_wait(c%win, e)
        end if
      end select
    end do
  end subroutine

  integer(c_int) function main(argc, argv) bind(c)
    integer(c_int), value :: argc
    type(c_ptr) :: argv(*)
    timed_loop = c_funloc(mix_loop_in_fortran)
    main = bench_main(argc, argv)
  end function
end module

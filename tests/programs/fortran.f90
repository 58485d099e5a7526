! A Fortran task: sums, formatted files and messages to itself, until it is told to stop.
program fortran
  implicit none
  integer :: tid, info, round, echoed, i
  real(8) :: total, first, stored
  real(8), allocatable :: terms(:)
  logical :: told_to_stop

  call pvmfmytid(tid)
  if (tid < 0) stop 1
  round = 0
  first = 0
  told_to_stop = .false.
  do while (.not. told_to_stop)
    round = round + 1
    allocate (terms(200000))
    do i = 1, size(terms)
      terms(i) = sin(real(i, 8))
    end do
    total = sum(terms)
    deallocate (terms)
    if (round == 1) first = total
    open (10, file='log', status='replace')
    write (10, '(es26.18)') total
    rewind (10)
    read (10, *) stored
    close (10)
    if (abs(stored - first) > 0) stop 2
    call pvmfpsend(tid, 1, round, 1, 3, info)
    call pvmfrecv(tid, 1, info)
    call pvmfunpack(3, echoed, 1, 1, info)
    if (echoed /= round) stop 3
    inquire (file='stop', exist=told_to_stop)
  end do
  call pvmfexit(info)
end program fortran

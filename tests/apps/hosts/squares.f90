! Squares numbers through the runtime API, before and after a kernel that faults.
! gfortran's library has a SIGSEGV handler, which would print a backtrace and end the program.
program squares
  use iso_c_binding
  implicit none

  interface
    integer(c_int) function allocate_on_device(pointer, bytes) bind(c, name="cudaMalloc")
      import
      type(c_ptr) :: pointer
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function copy(to, from, bytes, way) bind(c, name="cudaMemcpy")
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
      integer(c_int), value :: way
    end function
    integer(c_int) function synchronize() bind(c, name="cudaDeviceSynchronize")
      import
    end function
    integer(c_int) function reset() bind(c, name="cudaDeviceReset")
      import
    end function
    subroutine launch_square(values, count) bind(c)
      import
      type(c_ptr), value :: values
      integer(c_int), value :: count
    end subroutine
  end interface

  call print_sum_of_squares()
  call launch_square(c_null_ptr, 1)
  print '(a, i0)', "fault ", synchronize()
  if (reset() /= 0) error stop
  call print_sum_of_squares()

contains
  subroutine print_sum_of_squares()
    integer(c_int), parameter :: either_way = 4
    integer(c_int), target :: values(100)
    type(c_ptr) :: device
    integer :: i

    values = [(i, i = 1, size(values))]
    if (allocate_on_device(device, c_sizeof(values)) /= 0) error stop
    if (copy(device, c_loc(values), c_sizeof(values), either_way) /= 0) error stop
    call launch_square(device, size(values))
    if (copy(c_loc(values), device, c_sizeof(values), either_way) /= 0) error stop
    print '(a, i0)', "sum ", sum(values)
  end subroutine
end program

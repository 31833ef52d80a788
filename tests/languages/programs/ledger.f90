! Solves a linear system, and integrates through an internal procedure, with derived types and formatted output.
module shapes
  implicit none
  type, abstract :: shape
  contains
    procedure(measure), deferred :: area
  end type
  abstract interface
    real(8) function measure(self)
      import :: shape
      class(shape), intent(in) :: self
    end function
  end interface
  type, extends(shape) :: disc
    real(8) :: radius
  contains
    procedure :: area => disc_area
  end type
contains
  real(8) function disc_area(self)
    class(disc), intent(in) :: self
    disc_area = acos(-1d0) * self%radius**2
  end function

  real(8) function simpson(f, steps)
    real(8), external :: f
    integer, intent(in) :: steps
    integer :: i
    simpson = sum([(f((i - 1d0) / steps) + 4 * f((i - 0.5d0) / steps) + f(dble(i) / steps), i = 1, steps)]) / (6 * steps)
  end function

  function solved(matrix, right) result(x)
    real(8), intent(in) :: matrix(:, :), right(:)
    real(8) :: x(size(right)), a(size(right), size(right) + 1)
    integer :: i, j, pivot
    a = reshape([matrix, right], shape=ubound(a))
    do i = 1, size(x)
      pivot = i - 1 + maxloc(abs(a(i:, i)), 1)
      if (pivot /= i) a([i, pivot], :) = a([pivot, i], :)
      do j = 1, size(x)
        if (j /= i) a(j, :) = a(j, :) - a(i, :) * a(j, i) / a(i, i)
      end do
    end do
    x = [(a(i, size(x) + 1) / a(i, i), i = 1, size(x))]
  end function
end module

program ledger
  use, intrinsic :: ieee_arithmetic
  use shapes
  implicit none
  real(8), allocatable :: matrix(:, :), x(:)
  class(shape), allocatable :: figure
  character(:), allocatable :: text
  complex(8) :: z
  integer :: i, j

  matrix = reshape([((sin(dble(i * j + i)), i = 1, 40), j = 1, 40)], [40, 40])
  x = solved(matrix, [(dble(i), i = 1, 40)])
  print '(4f14.6)', x(:4), matmul(matrix(:4, :), x)
  figure = disc(1.5d0)
  z = (0.3d0, 0.4d0)
  text = trim(adjustl('  area')) // ' and power'
  print '(a, 3es16.8)', text, figure%area(), sqrt(z)**5 / (z - 1)
  call by_power(3d0)
  call ieee_set_rounding_mode(ieee_down)
  print *, nint(x(1) * 100), ieee_is_nan(ieee_value(x(1), ieee_quiet_nan)), popcnt(size(matrix))
end program

subroutine by_power(power)
  use shapes, only: simpson
  real(8), intent(in) :: power
  print '(f12.9)', simpson(raised, 100)
contains
  real(8) function raised(t)
    real(8), intent(in) :: t
    raised = t**power
  end function
end subroutine

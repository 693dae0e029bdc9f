// Several outputs, defaults, loops that depend on the run, early returns, recursion, records and functions as values.
// Closed forms: the root of 1 + t and its rate, 5! = 120, and the trapezoid of 3 x from 0 to 2.
// #> run Top --stop 3 --rtol 1e-9
// #> within 1e-6 0
// #> times 0.44 3
// #> expect root 1.2 2
// #> expect rate 0.416666667 0.25
// #> expect low 0.44 1
// #> expect high 1 3
// #> expect place 1 3
// #> expect count 120 120
// #> expect area 6 6
// #> expect each_[2] 13 13
function newtonRoot
  input Real a;
  output Real x = a;
algorithm
  while abs(x * x - a) > 1e-14 * a loop
    x := (x + a / x) / 2;
  end while;
end newtonRoot;

function ordered
  input Real a, b;
  output Real low = a, high = b;
algorithm
  if a <= b then return; end if;
  (low, high) := ordered2(b, a);
end ordered;

function ordered2
  input Real a, b;
  output Real low = a, high = b;
end ordered2;

function firstAbove
  input Real values[:], limit;
  output Integer place = 0;
algorithm
  for i in 1:size(values, 1) loop
    if values[i] > limit then
      place := i;
      break;
    end if;
  end for;
end firstAbove;

function factorial
  input Integer n;
  output Integer m = if n <= 1 then 1 else n * factorial(n - 1);
end factorial;

partial function Curve
  input Real x;
  output Real y;
end Curve;

function line
  extends Curve;
  input Real slope;
algorithm
  y := slope * x;
end line;

function trapezoid
  input Curve f;
  input Real width;
  output Real area = width * (f(0) + f(width)) / 2;
end trapezoid;

model Top
  Real root = newtonRoot(1 + time);
  Real rate = der(root);
  Real low, high;
  Real place = firstAbove({1, 2, 4}, time);
  Integer count = factorial(5);
  Real area = trapezoid(function line(slope = 3), width = 2);
  Real each_[2] = Bench.hypotenuse({3, 5}, {4, 12});
equation
  (low, high) = ordered(time, 1);
end Top;

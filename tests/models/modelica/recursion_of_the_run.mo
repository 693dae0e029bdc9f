// The depth of the recursion follows the time: 3! at 3.5 s, and 6! at 6.5 s.
// #> run Top --stop 7
// #> within 1e-9 0
// #> times 3.5 6.5
// #> expect y 6 720
model Top
  function factorial
    input Integer n;
    output Integer f;
  algorithm
    f := if n <= 1 then 1 else n * factorial(n - 1);
  end factorial;
  Integer n = integer(time);
  Real y = factorial(n);
end Top;

// All variables of one written equation are on one clock, though the elements of an array, the results of a call and
// the statements of an algorithm do not read each other, and though `isOn` drops a term. Euler's steps of 0.1 give
// 0.9 ^ 2 after the third tick.
// #> run Top --stop 0.3
// #> within 1e-9 0
// #> times 0.25
// #> expect held[1] 3
// #> expect held[2] 0.2
// #> expect held[3] 0.81
// #> expect held[4] 0.81
model Top
  parameter Boolean isOn = false;
  Real u = sample(1, Clock(Clock(1, 10), "ExplicitEuler"));
  Real sums[2](each start = 0);
  Real y, now;
  Real x[2](each start = 1, each fixed = true), z(start = 1, fixed = true);
  Real held[4] = hold({sums[2], now, x[2], z});
algorithm
  y := 2 * u;
  now := time;
equation
  sums = previous(sums) + {u, 1};
  der(x) = {u, 0} - x;
  der(z) = (if isOn then u else 0) - z;
end Top;

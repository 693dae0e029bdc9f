// A parameter that initialization finds, one that follows it, a steady state, and a clock that starts at such a one.
// x' = 2 - k x rests at 4 if k = 0.5.
// #> run --start 1 --stop 2
// #> within 1e-6 0
// #> times 1 2
// #> expect x 4 4
// #> expect k 0.5 0.5
// #> expect tau 2 2
// #> expect last 0 1.75
model Trim
  parameter Real k(fixed = false, start = 1);
  parameter Real tau = 1 / k;
  parameter Real t0(fixed = false);
  Real x(start = 4, fixed = true);
  discrete Real last(start = 0, fixed = true);
initial equation
  der(x) = 0;
initial algorithm
  t0 := time;
equation
  der(x) = homotopy(2 - k * x, 0);
  when sample(t0 + 0.25, 0.5) then last = time; end when;
end Trim;

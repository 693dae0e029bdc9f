// The corners of a limiter are located under `smooth(0, noEvent(...))` too, so that its loop can snap over where
// cos(t) = -0.49. The area at 3 is then 2 acos(-0.49) - 3.
// #> run --stop 3
// #> within 1e-5 0
// #> times 2 3
// #> expect y 1 -1
// #> expect area 2 1.16577216
model Trigger
  Real drive = 100 * (cos(time) + 0.5 * y);
  Real y = smooth(0, noEvent(if drive > 1 then 1 else if drive < -1 then -1 else drive));
  Real area(start = 0, fixed = true);
equation
  der(area) = y;
end Trigger;

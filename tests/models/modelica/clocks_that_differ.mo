// Signals of two rates meet with no conversion.
// #> status 1
// #> codes clock-conflict
model Top
  Real a = sample(time, Clock(1, 10));
  Real b = sample(time, Clock(1, 4));
  Real sum = a + b;
end Top;

// Clocked equations are refused as such.
// #> status 1
// #> codes unsupported
model Top
  Real y = sample(time, Clock(0.1)); // #> here
end Top;

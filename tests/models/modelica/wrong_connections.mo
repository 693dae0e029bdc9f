// Connectors that differ, and a variable that is none.
// #> status 1
// #> codes incompatible-connectors not-a-connector
connector Flange
  Real s;
  flow Real f;
end Flange;

model Top
  Bench.Circuits.Ground ground;
  Flange flange;
  Real x;
equation
  connect(ground.p, flange); // #> here
  connect(x, flange); // #> here
end Top;

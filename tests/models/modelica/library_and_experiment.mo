// A library in folders and files, imports, and the span of an experiment. Closed form: v = 5 (1 - exp(-t / 6)).
// #> within 1e-5 0
// #> times 3 6
// #> expect c.v 1.967346701 3.160602794
// #> expect r.R 2 2
// #> expect der(c.v) 0.505442216 0.306566201
model Charge
  import Bench.Circuits.{Source, Ground};
  import C = Bench.Circuits;
  import Bench.Circuits.*;
  Source source(V = 5);
  Resistor r(R = 2);
  C.Capacitor c(C = 3);
  Ground ground;
equation
  connect(source.p, r.p);
  connect(r.n, c.p);
  connect(c.n, source.n);
  connect(source.n, ground.p);
  annotation(experiment(StopTime = 6, Tolerance = 1e-8), uses(Bench(version = "1.0.0")));
end Charge;

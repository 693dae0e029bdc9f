// An outer finds the nearest inner. A conditional component takes its connections with it.
// #> run Top
// #> times 0
// #> expect a.g 9
// #> expect moon.b.g 1.5
// #> expect with.y 7
// #> expect without.y 1
model World
  parameter Real g = 1;
end World;

model Body
  outer World world;
  Real g = world.g;
end Body;

model Moon
  inner World world(g = 1.5);
  Body b;
end Moon;

block Optional
  parameter Boolean useInput = false;
  Bench.RealInput u if useInput;
  Real y = internal;
protected
  Bench.RealInput internal;
equation
  connect(u, internal);
  if not useInput then internal = 1; end if;
end Optional;

model Top
  inner World world(g = 9);
  Body a;
  Moon moon;
  Optional with(useInput = true), without;
  Bench.Gain source(k = 7, u = 1);
equation
  connect(source.y, with.u);
  connect(source.y, without.u);
end Top;

// A loop of an overdetermined type is cut, and its `equalityConstraint` then gives the free turn: 0.5 + 0.25 + turn = 2.
// #> run Top
// #> within 1e-9 0
// #> times 0
// #> expect free.turn 1.25
record Direction
  Real c, s;
  function equalityConstraint
    input Direction a, b;
    output Real residue[1] = {atan2(a.c * b.s - a.s * b.c, a.c * b.c + a.s * b.s)};
  end equalityConstraint;
end Direction;

connector Axle
  Direction d;
  flow Real tau;
end Axle;

model Base
  parameter Real angle;
  Axle axle(d = Direction(cos(angle), sin(angle)));
equation
  Connections.root(axle.d);
end Base;

model Turn
  Axle a, b;
  Real turn(start = 1);
equation
  Connections.branch(a.d, b.d);
  b.d.c = a.d.c * cos(turn) - a.d.s * sin(turn);
  b.d.s = a.d.s * cos(turn) + a.d.c * sin(turn);
  a.tau + b.tau = 0;
end Turn;

model Top
  Base first(angle = 0.5), last(angle = 2);
  Turn fixed(turn = 0.25), free(a(tau = 0));
equation
  connect(first.axle, fixed.a);
  connect(fixed.b, free.a);
  connect(free.b, last.axle);
end Top;

// An end whose flow has `min = 0` never sends. So even with no flow at all, each tank sees just the other.
// #> run Top --stop 1
// #> within 1e-9 0
// #> times 1
// #> expect a.seen 20
// #> expect b.seen 10
model Top
  connector Port
    Real p;
    flow Real m;
    stream Real h;
  end Port;
  model End
    parameter Real h;
    Port port(h = h);
    Real seen = inStream(port.h);
  end End;
  End a(h = 10, port(p = 1)), b(h = 20, port(m = 0)), sensor(h = 1000, port(m(min = 0) = 0));
equation
  connect(a.port, b.port);
  connect(sensor.port, a.port);
end Top;

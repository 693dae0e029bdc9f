// Two flows of 1 and 3 with 10 and 30 mix to 25. A bus gets its members from its connections.
// #> run Top
// #> within 1e-9 0
// #> times 0
// #> expect sink.h 25
// #> expect reader.y 50
// #> expect far.h 25
connector Port
  Real p;
  flow Real m;
  stream Real h;
end Port;

expandable connector Bus
end Bus;

model Supply
  parameter Real m, h;
  Port port(m = -m, h = h);
end Supply;

model Sink
  Port port(p = 1, h = 0);
  Bench.RealOutput h = actualStream(port.h);
end Sink;

model Top
  Supply a(m = 1, h = 10), b(m = 3, h = 30);
  Sink sink;
  Bench.Gain reader(k = 2);
protected
  Bus near, far;
equation
  connect(a.port, sink.port);
  connect(b.port, sink.port);
  connect(sink.h, near.h);
  connect(near, far);
  connect(far.h, reader.u);
end Top;

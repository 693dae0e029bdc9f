// x' = -x from 1, in five steps of h = 0.2. Each method multiplies by its own factor: 1 - h, 1 / (1 + h),
// (1 - h/2) / (1 + h/2), the series of exp(-h) to its third or fifth term, or exp(-h) itself.
// #> run Methods --stop 1.1
// #> within 1e-6 0
// #> times 1.1
// #> expect explicitEuler.y 0.32768
// #> expect implicitEuler.y 0.401877572
// #> expect trapezoid.y 0.366647832
// #> expect midPoint.y 0.370739843
// #> expect rungeKutta.y 0.367885238
// #> expect exact.y 0.367879441
model Methods
  model Decay
    parameter String method;
    Real x(start = 1, fixed = true);
    Real y = hold(x);
  equation
    der(x) = sample(0, Clock(Clock(0.2), solverMethod = method)) - x;
  end Decay;
  Decay explicitEuler(method = "ExplicitEuler");
  Decay implicitEuler(method = "ImplicitEuler");
  Decay trapezoid(method = "ImplicitTrapezoid");
  Decay midPoint(method = "ExplicitMidPoint2");
  Decay rungeKutta(method = "ExplicitRungeKutta4");
  Decay exact(method = "External");
end Methods;

// Only the speed is declared, so the acceleration comes from the position t^3 after all.
// #> run Top --stop 2
// #> within 1e-9 0
// #> times 1 2
// #> expect a 6 12
model Top
  function position
    input Real motion[2], clock;
    output Real s;
  algorithm
    s := motion[1];
    annotation(derivative(noDerivative = motion) = speed);
  end position;
  function speed
    input Real motion[2], clock, rate;
    output Real v = motion[2];
  end speed;
  Real s = position({time ^ 3, 3 * time ^ 2}, time);
  Real v = der(s), a = der(v);
end Top;

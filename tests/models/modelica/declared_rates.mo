// The position is a broken line, as from a table, but its speed and acceleration are given beside it: the force on 2 kg is 2 * 3.
// #> run Top --stop 2
// #> within 1e-9 0
// #> times 0.5 1.5
// #> expect s 0.5 0.5
// #> expect v 0.5 1.5
// #> expect f 6 6
model Top
  function position
    input Real motion[3], clock;
    output Real s = motion[1];
  algorithm
    annotation(derivative(noDerivative = motion) = speed);
  end position;
  function speed
    input Real motion[3], clock, rate;
    output Real v = motion[2];
  algorithm
    annotation(derivative(noDerivative = motion, order = 2) = acceleration);
  end speed;
  function acceleration
    input Real motion[3], clock, rate, secondRate;
    output Real a = motion[3];
  end acceleration;

  model Mass
    input Real s;
    Real v = der(s);
    Real f = 2 * der(v);
  end Mass;
  Mass mass(s = position({abs(time - 1), time, 3}, time));
  Real s = mass.s, v = mass.v, f = mass.f;
end Top;

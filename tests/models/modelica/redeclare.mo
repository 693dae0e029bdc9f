// Replaceable packages, models and functions, with `extends` of a redeclared class and constraining modifiers.
// #> run Top
// #> times 0
// #> expect tank.state.h 1200
// #> expect tank.twice 8
// #> expect holder.part.y 30
// #> expect holder.z 9
partial package Medium
  constant Real cp;
  replaceable record State
    Real T;
  end State;
  replaceable partial function enthalpy
    input State state;
    output Real h;
  end enthalpy;
end Medium;

package Oil
  extends Medium(cp = 4);
  redeclare record extends State
    Real h;
  end State;
  redeclare function extends enthalpy
  algorithm
    h := cp * state.T;
  end enthalpy;
end Oil;

model Tank
  replaceable package M = Medium;
  M.State state;
  Real twice = 2 * M.cp;
end Tank;

model Plain
  parameter Real k = 1;
  Real y = k;
end Plain;

model Scaled
  parameter Real k = 1, scale = 1;
  Real y = k * scale;
end Scaled;

model Holder
  replaceable Plain part(k = 99) constrainedby Plain(k = 3);
  replaceable function f = Bench.hypotenuse;
  Real z = f(3);
end Holder;

function squareOf
  extends Bench.hypotenuse(c = a * a);
end squareOf;

model Top
  Tank tank(redeclare package M = Oil);
  Holder holder(redeclare Scaled part(scale = 10), redeclare function f = squareOf);
equation
  tank.state.T = 300;
  tank.state.h = Oil.enthalpy(Oil.State(T = tank.state.T, h = 0));
end Top;

model Winch "A permanent-magnet motor with a rope drum and a load"
  connector Pin
    Real v(unit = "V");
    flow Real i(unit = "A");
  end Pin;

  parameter Real R(unit = "Ohm") = 0.5 "Resistance of the winding";
  parameter Real k(unit = "N.m/A") = 0.8 "Torque constant";
  parameter Real radius(unit = "m") = 0.05 "Of the drum";
  parameter Real m(unit = "kg") = 20 "Mass of the load";
  parameter Real g(unit = "m/s2") = 9.81;
  Pin p, n;
  Real height(unit = "m", start = 0, fixed = true);
  Real speed(unit = "m/s", start = 0, fixed = true) = der(height);
equation
  p.i + n.i = 0;
  p.v - n.v = R * p.i + k * speed / radius;
  m * der(speed) = k * p.i / radius - m * g;
end Winch;

// A delayed ramp, and strings that decide a parameter.
// #> run --stop 2
// #> within 1e-6 0
// #> times 0.5 2
// #> expect y 0 1.25
// #> expect k 3 3
model Texts
  parameter String name = "n" + String(1.5) + String(2, minimumLength = 3, leftJustified = false) + String(true);
  parameter Real k = if name == "n1.5  2true" and getInstanceName() == "Texts" then 3 else 0;
  Real y = delay(time, 0.75);
end Texts;

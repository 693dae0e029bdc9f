// Each equation has two roots. The guess is near one, and the simplified form leads to the other.
// #> run --stop 1
// #> within 1e-6 0
// #> times 0 1
// #> expect x 100 100
// #> expect y -2 -2
model Branches
  Real x(start = 3);
  Real y(start = 1.5);
initial equation
  der(y) = 0;
equation
  0 = homotopy((2 + cos(x / 40)) * (x - 100) * (x - 3) / 97, x - 100);
  der(y) = homotopy(y * y - 4, -3 - y);
end Branches;

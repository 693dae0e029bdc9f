// Types, shapes and variabilities are checked.
// #> status 1
// #> codes type-mismatch shape-mismatch not-invariant missing-value
model Top
  parameter Integer n = 3 / 2; // #> here
  Real x[2] = {1, 2, 3}; // #> here
  parameter Real p = time; // #> here
  parameter Real q; // #> here
  Real y = q;
end Top;

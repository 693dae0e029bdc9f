// Code in an annotation with outputs by reference, and LAPACK from the system. [1, 2; 3, 4] x = {5, 6} has x = {-4, 4.5}.
// #> run Top
// #> within 1e-9 0
// #> times 1
// #> expect whole 2
// #> expect part 0.5
// #> expect x[1] -4
// #> expect x[2] 4.5
function split
  input Real x;
  output Integer whole;
  output Real part;
  external "C" annotation(Include = "void split(double x, int* whole, double* part) { *whole = x; *part = x - *whole; }");
end split;

function solve
  input Real A[:, size(A, 1)], b[size(A, 1)];
  output Real x[size(b, 1)] = b;
  output Integer info;
protected
  Integer n = size(A, 1), pivots[size(A, 1)];
  Real factors[n, n] = A;
  external "FORTRAN 77" dgesv(n, 1, factors, n, pivots, x, n, info) annotation(Library = "lapack");
end solve;

model Top
  Real whole, part, x[2] = solve([1, 2; 3, 4], {5, 6} * time);
equation
  (whole, part) = split(2.5 * time);
end Top;

// Parameters, sizes and bases that need themselves.
// #> run Top
// #> status 1
// #> codes cyclic-parameters cyclic-definition
model Loop
  extends Loop; // #> here
end Loop;

model Top
  parameter Real a = b; // #> here
  parameter Real b = a;
  parameter Integer n = size(x, 1);
  parameter Real x[n] = ones(n);
  Loop l;
end Top;

// The message is at the line that lacks the sign.
// #> status 1
// #> codes syntax
model Top
  Real x = 1 // #> here
  Real y = 2;
end Top;

// An assertion at the level of a warning lets the run go on.
// #> status 0
// #> codes assertion
// #> mentions late
model Mild
equation
  assert(time < 0.5, "it is late", AssertionLevel.warning); // #> here
end Mild;

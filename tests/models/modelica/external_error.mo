// `ModelicaFormatError` ends the run with its text.
// #> status 3
// #> codes assertion
// #> mentions past
model Far
  Bench.Tools.Line line = Bench.Tools.Line({1});
  Real y = Bench.Tools.value(line, 200 * time);
end Far;

// An external object whose C is compiled from the library's sources, a declared derivative, a String from C, and a
// `modelica://` path. The line is 1 + 2 x + 3 x².
// #> run --stop 2
// #> within 1e-6 0
// #> times 1 2
// #> expect y 6 17
// #> expect rate 8 14
// #> expect isSeven 1 1
model Calls
  import Bench.Tools.*;
  parameter String path = ModelicaServices.ExternalReferences.loadResource("modelica://Bench/Resources/Data/word.txt");
  parameter Boolean isSeven = firstLine(path) == "seven";
  Line line = Line({1, 2, 3});
  Real y = value(line, time);
  Real rate = der(y);
end Calls;

// The outermost modifier wins, arrays of components split theirs, and a record's value goes to its fields.
// #> run Top --set parts[2].offset=100
// #> times 0
// #> expect parts[1].y 13
// #> expect parts[2].y 123
// #> expect named.y 42
// #> expect copy.b 14
record Data
  parameter Real a = 1;
  parameter Real b = 2 * a;
end Data;

model Part
  parameter Real gain = 1, offset = 0;
  parameter Real weights[2] = {0, 0};
  Real y = gain + offset + sum(weights);
end Part;

model Middle
  extends Part(gain = 5, offset = 2);
end Middle;

model Top
  parameter Data data(a = 7);
  parameter Data copy = data;
  Middle parts[2](gain = {10, 20}, each offset = 0, each weights = {1, 2});
  model Named = Middle(gain = 40);
  Named named;
end Top;

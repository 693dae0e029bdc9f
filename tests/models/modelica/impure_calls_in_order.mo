// A call that only has an effect comes before whatever uses the result of the function around it, though that result
// is a constant and the user is declared first.
// #> times 0
// #> expect stored 42
model InOrder
  parameter Real seen = Bench.Tools.recall(key);
  parameter Integer key = Bench.Tools.prepare(42);
  Real stored = seen;
end InOrder;

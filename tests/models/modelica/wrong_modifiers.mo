// A misspelt member, a final one, a protected one, and one that is modified twice.
// #> status 1
// #> codes unknown-member final-modified protected-member duplicate-modification
// #> mentions length
model Part
  parameter Real length = 1;
  final parameter Real area = 2;
protected
  parameter Real secret = 3;
end Part;

model Top
  Part a(lenght = 2); // #> here
  Part b(area = 3); // #> here
  Part c(secret = 4); // #> here
  Part d(length = 1, length = 2); // #> here
end Top;

// Constructors, slices, products, reductions, and dimensions that are enumerations or Booleans. Worked by hand.
// #> times 0
// #> expect product_[1] 17
// #> expect product_[2] 39
// #> expect joined[3,2] 6
// #> expect table[2,3] 32
// #> expect crossed[3] -3
// #> expect total 21
// #> expect last 4
// #> expect chosen 20
// #> expect count 3
// #> expect chain[3] 4
model Arrays
  type Gear = enumeration(Low, Middle, High);
  parameter Real A[:, size(A, 1)] = [1, 2; 3, 4];
  parameter Real ratios[Gear] = {10, 20, 30};
  parameter Real chain[3] = {1, 2 * chain[1], 2 * chain[2]};
  Real product_[2] = A * {5, 6};
  Real joined[:, :] = cat(1, A, [5, 6]);
  Real table[2, 3] = {10 * i + j for i in 1:3, j in 1:2};
  Real crossed[3] = cross({1, 2, 3}, {4, 5, 6});
  Real total = sum(joined[i, j] for i, j);
  Real last = (A ^ 1)[end, end];
  Gear gear = if time < 2 then Gear.Middle else Gear.High;
  Real chosen = ratios[gear];
  Integer count = size(0:0.1:0.2, 1);
end Arrays;

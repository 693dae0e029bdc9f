// Clocks that derive from one of 0.1 s. Each counter is 1 after its first tick.
// #> run Rates --stop 1
// #> within 1e-9 0
// #> times 0.02 0.57
// #> expect base 1 6
// #> expect slow 1 4
// #> expect slowInterval 0.3 0.3
// #> expect fast 1 12
// #> expect shifted -1 0.55
// #> expect back 0 0.5
// #> expect first 1 0
model Rates
  Clock c = Clock(1, 10);
  Integer k(start = 0), n(start = 0);
  Real late(start = -1) = sample(time, shiftSample(c, 1, 2));
  Real third = subSample(k, 3);
  Real isFirst;
  Real base = hold(k);
  Real slow = hold(third);
  Real slowInterval = hold(interval(third));
  Real fast = hold(n);
  Real shifted = hold(late);
  Real back = hold(sample(time, backSample(shiftSample(c, 1, 2), 1, 2)));
  Real first = hold(isFirst);
equation
  when c then
    k = previous(k) + 1;
    isFirst = if firstTick() then 1 else 0;
  end when;
  when superSample(c, 2) then
    n = previous(n) + 1;
  end when;
end Rates;

// Both conditions hold from the start. Only the one that did not hold before it has an edge there.
// #> run Top --stop 1
// #> within 1e-9 0
// #> times 1
// #> expect ticks[1] 1
// #> expect ticks[2] 0
model Top
  Boolean rises(start = false, fixed = true) = time < 5;
  Boolean stays(start = true, fixed = true) = time < 6;
  Integer m(start = 0), n(start = 0);
  Integer ticks[2] = {hold(m), hold(n)};
equation
  when Clock(rises) then m = previous(m) + 1; end when;
  when Clock(stays) then n = previous(n) + 1; end when;
end Top;

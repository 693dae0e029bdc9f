// At a time event, `time` is the instant itself. So the ticks pick the entries 1 to 4, and three of them are not past 0.75.
// #> run --stop 1.1
// #> within 0 0
// #> times 1.1
// #> expect total 100
// #> expect early 3
// #> expect stamp 0.5
model Ticks
  parameter Real entries[5] = {10, 20, 30, 40, 50};
  Real clock = time;
  discrete Real total(start = 0, fixed = true), stamp(start = 0, fixed = true);
  Integer early(start = 0, fixed = true);
equation
  when sample(0.25, 0.25) then
    total = pre(total) + entries[integer(ceil(time / 0.25))];
    early = pre(early) + (if time <= 0.75 then 1 else 0);
  end when;
  when time >= 0.5 then stamp = clock; end when;
end Ticks;

// `when` with `initial()`, `sample`, `pre`, `reinit` and `terminal()`. A condition that becomes true as `initial()`
// ends fires, and one that is true from the start does not. The sawtooth rises at 1 and is reset at 0.4.
// #> run --stop 1
// #> within 1e-6 0
// #> times 0 0.3 0.6 1
// #> expect ticks 1 2 3 5
// #> expect held 7 7 0.5 0.5
// #> expect saw 0 0.3 0.2 0.2
// #> expect late 1 1 1 1
// #> expect never 0 0 0 0
// #> expect ended 0 0 0 1
// #> expect latch 0 1 1 1
model Events
  Integer ticks(start = 0, fixed = true), late(start = 0, fixed = true), never(start = 0, fixed = true);
  Integer ended(start = 0, fixed = true);
  discrete Real held;
  Real saw(start = 0, fixed = true);
  Boolean latch(start = false, fixed = true);
equation
  when sample(0, 0.25) then ticks = pre(ticks) + 1; end when;
  when {initial(), time >= 0.5} then held = if initial() then 7 else time; end when;
  when not initial() then late = 1; end when;
  when time >= 0 then never = 1; end when;
  when terminal() then ended = 1; end when;
  der(saw) = 1;
  when saw > 0.4 then reinit(saw, 0); end when;
  latch = pre(latch) or saw > 0.25;
end Events;

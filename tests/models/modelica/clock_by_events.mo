// An event clock ticks where sin(2 pi t) rises through 1/2: at 1/12, 13/12 and so on. The other clock waits for
// the previous value of `pause`, so it ticks at 0, 0.05, 0.15, 0.35, 0.75 and 1.55.
// #> run Irregular --stop 2.5
// #> within 1e-6 0
// #> times 1.2 2.5
// #> expect crossed 1.0833333333 2.0833333333
// #> expect everyOther 0.0833333333 2.0833333333
// #> expect doubled 0.75 1.55
model Irregular
  Real when_ = sample(time, Clock(sin(8 * atan(1) * time) > 0.5));
  Real crossed = hold(when_);
  Real everyOther = hold(subSample(when_, 2));
  Real pause(start = 0.05), tick;
  Real doubled = hold(tick);
equation
  when Clock(pause) then
    pause = 2 * previous(pause);
    tick = sample(time);
  end when;
end Irregular;

// A mode that is its own `pre`, in a loop with a force. A push of 2 t breaks a hold of 1 at t = 0.5; then v = (t - 0.5)².
// #> run --stop 1.5
// #> within 1e-5 0
// #> times 0.4 1.5
// #> expect v 0 1
// #> expect friction 0.8 1
model Slider
  Real v(start = 0, fixed = true), s, friction;
  Boolean sliding(start = false, fixed = true), starts;
equation
  starts = not pre(sliding) and s > 1;
  sliding = starts or pre(sliding);
  der(v) = if sliding then s - 1 else 0;
  friction = if sliding then 1 else s;
  der(v) = 2 * time - friction;
end Slider;

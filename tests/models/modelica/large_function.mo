// A function of some thousand operations is called, not inlined. It is the series of exp(x), so it can be solved for its
// argument, and differentiated: x = log(1 + t), and v = 1 / (1 + t). Its other result passes an argument on.
// #> run Top --stop 3
// #> within 1e-6 0
// #> times 1 3
// #> expect x 0.693147181 1.386294361
// #> expect v 0.5 0.25
// #> expect z 2.718281828 20.085536923
// #> expect same 1 3
model Top
  function series
    input Real x;
    output Real y = 1;
    output Real again = x;
  algorithm
    for k in 400:-1:1 loop
      y := 1 + y * x / k;
    end for;
  end series;
  Real x, z, same;
  Real v = der(x);
equation
  series(x) = 1 + time;
  (z, same) = series(time);
end Top;

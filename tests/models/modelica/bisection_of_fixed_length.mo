// Fifty halvings find the square root, and its derivative is that of the root: 1 / (2 sqrt(1 + t)).
// #> run Top --stop 3
// #> within 1e-6 0
// #> times 0 3
// #> expect x 1 2
// #> expect v 0.5 0.25
model Top
  function root
    input Real square;
    output Real x;
  protected
    Real low = 0, high = 10;
  algorithm
    for i in 1:50 loop
      x := (low + high) / 2;
      if x * x > square then high := x; else low := x; end if;
    end for;
  end root;
  Real x = root(1 + time);
  Real v = der(x);
end Top;

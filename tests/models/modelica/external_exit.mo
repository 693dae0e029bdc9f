// C that ends the program with the status 0 is no success.
// #> run Top --stop 1
// #> status 3
// #> codes external-code
// #> mentions leave
model Top
  function leave
    input Real x;
    output Real y;
  external "C" annotation(Include = "
    #include <stdlib.h>
    double leave(double x) { if (x > 0.5) exit(0); return x; }");
  end leave;
  Real y = leave(time);
end Top;

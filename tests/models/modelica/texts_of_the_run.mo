// C gets a text that is made during the run, and reads the number back from it.
// #> run Top --stop 1
// #> within 1e-9 0
// #> times 0.3 0.8
// #> expect y 0.25 0.75
model Top
  impure function numberAfterSign
    input String text;
    output Real number;
  external "C" annotation(Include = "
    #include <stdlib.h>
    #include <string.h>
    double numberAfterSign(const char* text) { return atof(strchr(text, '=') + 1); }");
  end numberAfterSign;
  discrete Real y(start = 0, fixed = true);
equation
  when sample(0.25, 0.5) then
    y = numberAfterSign("t = " + String(time));
  end when;
end Top;

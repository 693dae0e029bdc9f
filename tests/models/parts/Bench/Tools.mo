within Bench;
package Tools "Functions in C"
  class Line
    extends ExternalObject;
    function constructor
      input Real coefficients[:];
      output Line line;
      external "C" line = bench_open(coefficients, size(coefficients, 1))
        annotation(Include = "#include \"bench.h\"", Library = "Bench");
    end constructor;
    function destructor
      input Line line;
      external "C" bench_close(line) annotation(Include = "#include \"bench.h\"", Library = "Bench");
    end destructor;
  end Line;

  function value
    input Line line;
    input Real x;
    output Real y;
    external "C" y = bench_value(line, x, 0) annotation(Include = "#include \"bench.h\"", Library = "Bench");
    annotation(derivative = rate);
  end value;

  function rate
    input Line line;
    input Real x;
    input Real v;
    output Real y = slope(line, x, 1) * v;
  end rate;

  function slope
    input Line line;
    input Real x;
    input Integer order;
    output Real y;
    external "C" y = bench_value(line, x, order) annotation(Include = "#include \"bench.h\"", Library = "Bench");
  end slope;

  function firstLine
    input String path;
    output String text;
    external "C" text = bench_first_line(path) annotation(Include = "#include \"bench.h\"", Library = "Bench");
  end firstLine;

  impure function prepare
    input Real x;
    output Integer key = 7;
  protected
    impure function store
      input Real x;
      external "C" bench_store(x) annotation(Include = "#include \"bench.h\"", Library = "Bench");
    end store;
  algorithm
    store(x);
  end prepare;

  impure function recall
    input Integer key;
    output Real x;
    external "C" x = bench_recall(key) annotation(Include = "#include \"bench.h\"", Library = "Bench");
  end recall;
end Tools;

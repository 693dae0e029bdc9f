package Bench "Parts for the tests of Modelica"
  constant Real pi = 2 * asin(1);
  type Voltage = Real(final unit = "V");
  type Start = enumeration(Cold, Warm, Steady);
  connector RealInput = input Real;
  connector RealOutput = output Real;

  record Cell
    parameter Real R = 1;
    parameter Real C = 2 * R;
  end Cell;

  function hypotenuse
    input Real a;
    input Real b = 4;
    output Real c = sqrt(a ^ 2 + b ^ 2);
  end hypotenuse;

  block Gain
    parameter Real k = 1;
    RealInput u;
    RealOutput y = k * u;
  end Gain;

  block Lag
    parameter Cell cell;
    parameter Start start = Start.Cold;
    RealInput u;
    RealOutput y;
  initial equation
    if start == Start.Steady then der(y) = 0; elseif start == Start.Cold then y = 0; end if;
  equation
    cell.R * cell.C * der(y) = u - y;
  end Lag;
  annotation(version = "1.2.0");
end Bench;

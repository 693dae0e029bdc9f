within Bench.Circuits;
model Resistor
  extends OnePort;
  parameter Real R = 1;
equation
  if R > 0 then i = v / R; else v = 0; end if;
end Resistor;

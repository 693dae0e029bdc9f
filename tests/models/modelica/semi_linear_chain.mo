// At a flow of 0 the equations leave the enthalpy between the two volumes open. It is that of the side upstream.
// #> run --stop 3
// #> within 1e-9 0
// #> times 0.5 1.5 2.5
// #> expect H 5 0 -10
model Pipe
  Real m = if time < 1 then 1 - time elseif time < 2 then 0 else 2 - time;
  Real h, H;
equation
  H = semiLinear(m, 10, h);
  H = semiLinear(m, h, 20);
end Pipe;

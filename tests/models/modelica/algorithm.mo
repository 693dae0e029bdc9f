// An algorithm runs in order, and its `when`s keep their variables between events.
// #> run --stop 1
// #> within 1e-9 0
// #> times 0.1 0.6 0.9
// #> expect total 0.6 3.6 5.4
// #> expect count 10 12 13
// #> expect doubled 20 24 26
// #> expect limited 0.6 3 3
model Steps
  Real total, limited;
  Integer count, doubled;
algorithm
  total := 0;
  for i in 1:3 loop
    total := total + i * time;
  end for;
  limited := total;
  if total > 3 then limited := 3; end if;
  when initial() then
    count := 10;
  elsewhen sample(0.25, 0.25) then
    count := count + 1;
  end when;
  doubled := 2 * count;
end Steps;

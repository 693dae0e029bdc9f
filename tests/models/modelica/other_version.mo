// Only another major version of a library is there.
// #> status 0
// #> codes library-version
// #> mentions Bench
model Old
  Real x = Bench.pi;
  annotation(uses(Bench(version = "2.0.0"))); // #> here
end Old;

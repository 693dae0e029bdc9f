// A library that is not there is named, with where to get it.
// #> status 1
// #> codes no-library
// #> mentions MODELICAPATH ModelicaStandardLibrary
model Needy
  Modelica.Blocks.Sources.Step step; // #> here
end Needy;

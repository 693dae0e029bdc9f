// A model that holds two of itself is refused at once.
// #> status 1
// #> codes cyclic-definition
model Tree
  Tree left, right; // #> here
end Tree;

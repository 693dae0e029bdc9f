// What is not replaceable, and a class that lacks a member of its constraining type.
// #> status 1
// #> codes bad-redeclaration
// #> mentions y
model Small
  Real x = 1;
end Small;

model Large
  Real x = 1, y = 2;
end Large;

model Holder
  Small fixed;
  replaceable Large part;
end Holder;

model Top
  Holder a(redeclare Large fixed); // #> here
  Holder b(redeclare Small part); // #> here
end Top;

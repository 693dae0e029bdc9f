// Overloaded operators and constructors: (1 + 2i)(3 + 4i) + 1 = -4 + 10i.
// #> run Top
// #> times 0
// #> expect c.re -4
// #> expect c.im 10
operator record Number
  Real re, im;
  encapsulated operator function 'constructor'
    import Number;
    input Real re, im = 0;
    output Number n(re = re, im = im);
  end 'constructor';
  encapsulated operator function '+'
    import Number;
    input Number a, b;
    output Number c = Number(a.re + b.re, a.im + b.im);
  end '+';
  encapsulated operator function '*'
    import Number;
    input Number a, b;
    output Number c = Number(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
  end '*';
end Number;

model Top
  Number c = Number(1, 2) * Number(3, 4) + 1;
end Top;

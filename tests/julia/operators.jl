# Precedence, juxtaposition, and the arithmetic of integers.

signs(a) = [-a^2, 2^-1.0, -2^2, 2^3^2, 1 - -a, +a]         #> signs(3) => -9 0.5 -4 512 4 3
beside(a) = [2a^2, 1 / 2a, 2^2a, 2(a + 1)^2, (a + 1)a, -2a, 1.5e1a, √4a]
#> beside(3) => 18 0.16666666666666666 64 32 12 -6 45 6
from_left(a) = [a - 2 - 1, a / 2 / 3, a / 2 * 3, a % 4 * 2, 2 * a ÷ 5]     #> from_left(6) => 3 1 9 4 2
divisions(a, b) = [a / b, a ÷ b, div(a, b), a % b, rem(a, b), mod(a, b), fld(a, b), cld(a, b)]
#> divisions(-7, 2) => -3.5 -3 -3 -1 -1 1 -4 -3
literals() = [1_000, .5, 2., 1e-2, 1E+2]                   #> literals() => 1000 0.5 2 0.01 100
roundings(a) = [round(a), round(Int, a + 1), floor(Int, -a), ceil(a), trunc(-a), round(a / 7, digits = 2)]
#> roundings(2.5) => 2 4 -3 3 -2 0.36
no_negative_zero() = [atan(-0, -1), atan(0 * -1, -1), atan(-0.0, -1)]
#> no_negative_zero() => 3.141592653589793 3.141592653589793 -3.141592653589793

between(a) = 0 < a <= 1 < 2 ? 1 : 0
#> [between(x), between(1), between(x + 1), between(0)] => 1 1 0 0
logic(a) = [true || false && false, !(a > 1) == false, a in (1, 2), a ≈ 2 + 1e-12, a ≠ 2, (a > 1) & (a > 5)] .* 1
#> logic(2) => 1 1 1 1 0 0
booleans_count(a) = (a > 0) + true + 2 * (a > 1)           #> booleans_count(x) => 2
ranges(n) = [sum(1:n+1), length(1:2:n), sum(n:-1:1), length(1:0), length(0:0.1:0.3)]
#> ranges(4) => 15 2 10 0 4
grade(a) = a < 0 ? -1 : a < 1 ? 2 : 3                      #> [grade(-x), grade(x), grade(4 * x)] => -1 2 3
piped(a) = a + 5 |> sqrt |> b -> b + 1                     #> piped(4) => 4

function updates(a)
    a += 3; a *= 2; a -= 1; a /= 3; a ^= 2; a %= 5; a ÷= 3
    a
end
#> updates(2) => 1

wraps() = 10^19                                            #> wraps() => unsupported-julia overflows
loses_digits() = (2^60 + 1) - 2^60                         #> loses_digits() => unsupported-julia 2^53
generator(seed) = (seed * 1103515245 * 1103515245) % 1000  #> generator(3) => unsupported-julia 2^53
unsigned() = 0xff + 0x01                                   #> unsigned() => unsupported-julia unsigned
single() = 0.1f0                                           #> single() => unsupported-julia Float32
narrow(a) = Float32(a)                                     #> narrow(x) => unsupported-julia Float32
shift(n) = 1 << n                                          #> shift(2) => unsupported-julia <<
rational() = 1 // 3                                        #> rational() => unsupported-julia //
imaginary() = abs(3 + 4im)                                 #> imaginary() => unsupported-julia `im`
identical(a) = a === 1 ? 1 : 0                             #> identical(1.0) => unsupported-julia ===
product() = prod(1:21)                                     #> product() => unsupported-julia overflows
reads_first(a) = a += a += 1                               #> reads_first(x) => 2
next!(v) = v[1] += 1
once() = 0 < next!([1]) < 3 ? 1 : 0                        #> once() => 1

powers(a) = vcat(vec([1 a; 0 2]^3), vec([2 0; 0 4]^-1))            #> powers(x) => 1 0 3.5 8 0.5 0 0 0.25
quotient(a) = vec([1 a; 3 4] / [2 0; 0 4])                         #> quotient(x) => 0.5 1.5 0.125 1
root_of_matrix(a) = sum([1 0; 0 4]^a)                              #> root_of_matrix(x) => unsupported-julia power

# Loops and recursions whose length the run decides.

function heron(a)
    r = 1.0
    while abs(r^2 - a) > 1e-13
        r = (r + a / r) / 2
    end
    r
end
#> [heron(8 * x), der(heron(8 * x)), der(der(heron(8 * x)))] => 2 2 -2

function bisect(f, low, high; passes = 60)
    for _ in 1:passes
        middle = (low + high) / 2
        f(middle) > 0 ? (high = middle) : (low = middle)
    end
    (low + high) / 2
end
cube_root(a) = bisect(r -> r^3 - a, 0.0, 4.0)              #> [cube_root(16 * x), der(cube_root(16 * x))] => 2 1.3333333333

function segment(knots, a)
    i = 1
    while i < length(knots) && knots[i+1] <= a
        i += 1
    end
    a - knots[i]
end
#> segment([0, 0.3, 0.4, 1], x) => 0.1

function terms(a)
    total = zeros(2)
    for k in 1:floor(Int, 7a)
        total[1] += k
        total[2] += k * a
    end
    total
end
#> terms(x) => 6 3

halvings(a) = a < 1 ? 0 : 1 + halvings(a / 2)              #> halvings(20 * x) => 4

function collects(a)
    v = Float64[]
    for k in 1:20
        push!(v, k > 10 ? k * a : 0)
    end
    sum(v)
end
#> collects(x) => 77.5

function grows(a)
    v = [1.0]
    while v[end] < 10a
        push!(v, 2v[end])                                  #> grows(x) => unsupported-julia length
    end
    length(v)
end

function filtered(a)
    v = [0.25, 1, 3]
    [prod(k for k in v if k > a), minimum(k for k in v if k > a), count(k < 2 for k in v if k > a),
     any(k < 0.3 for k in v if k > a), sum(k for k in v if k > a; init = 10)]
end
#> filtered(x) => 3 1 1 0 14

function over_a_range(a)
    n = floor(Int, 9a)
    [sum(k * a for k in 1:n), sum([k^2 for k in 1:n if k != 2]), maximum(k * j for k in 1:2 for j in 1:n)]
end
#> over_a_range(x) => 5 26 8

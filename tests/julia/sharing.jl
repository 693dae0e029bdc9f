# What shares its elements in Julia does so here, or cannot be changed.
using LinearAlgebra

function copies_a_row()
    A = [1.0 2; 3 4]
    row = A[1, :]
    row[1] = 100
    A[1]
end
#> copies_a_row() => 1

function copies_one_level()
    v = [1, 2]
    rows = copy([v, v])
    rows[1][1] = 5
    parts = (v, 3)
    parts[1][2] = 6
    v
end
#> copies_one_level() => 5 6

function permutes()
    v = [1, 2, 3]
    v .= v[[3, 1, 2]]
    v[1], v[2] = v[2], v[1]
    v
end
#> permutes() => 1 3 2
spread(a) = max((a * k for k in 1:3)...) + maximum(k for k in 1:2)     #> spread(x) => 3.5

function diagonal()
    v = [1.0, 2.0]
    D = Diagonal(v)
    v[1] = 3                                               #> diagonal() => cannot-assign share
    D[1, 1]
end

function lazy_pairs()
    v = [1.0, 2.0]
    pairs = enumerate(v)
    v[1] = 3                                               #> lazy_pairs() => cannot-assign share
    sum(i * a for (i, a) in pairs)
end

function lazy_generator()
    v = [1.0, 2.0]
    doubled = (2a for a in v)                              #> lazy_generator() => unsupported-julia generator
    v[1] = 3
    sum(doubled)
end

# A declared type copies an array whose elements have another, and keeps one that has it already.
struct Buffer
    data::Vector{Float64}
end
as_floats(v)::Vector{Float64} = v
function converts(v)
    local_copy::Vector{Float64} = v
    local_copy[1] = 10
    Buffer(v).data[2] = 20
    as_floats(v)[3] = 30
    v
end
of_integers() = converts([1, 2, 3])                        #> of_integers() => 1 2 3
of_floats() = [converts([1.0, 2, 3]); converts(zeros(3))]  #> of_floats() => 10 20 30 10 20 30

function of_unknown_type()
    v = [k for k in 1:2]
    w::Vector{Float64} = v
    w[1] = 10                                              #> of_unknown_type() => cannot-assign share
    v[1]
end

function of_new_arrays(a)
    w::Vector{Float64} = [a * k for k in 1:2]
    Buffer(w).data[1] = 10
    w
end
#> of_new_arrays(x) => 10 1

# Any function may change its argument, and is called once.
function bump(v)
    v[1] += 1
    v[1]
end
bumped(v) = (bump(v); v)
function calls_once()
    a, b, c, d = [0, 0], [0, 5, 7], [0, 9], [0, 0]
    inside = 0 < bump(a) < 2
    b[bump(b)+1] += 10
    last = bumped(c)[end]
    bumped(d) .+= 1
    [inside ? a[1] : -1; b; c[1]; last; d]
end
#> calls_once() => 1 1 15 7 1 9 2 1

# Methods that a package adds to Julia's operators, also from another module.
import Base: -, *
struct Point
    x
    y
end
Base.:+(a::Point, b::Point) = Point(a.x + b.x, a.y + b.y)
-(a::Point) = Point(-a.x, -a.y)
function *(k::Real, a::Point)
    Point(k * a.x, k * a.y)
end
Base.:(==)(a::Point, b::Point) = a.x == b.x

function combined(a)
    p = -(2 * Point(a, 1) + Point(1, 2))
    p += Point(10, 10)
    [p.x, p.y, Point(1, 2) == Point(1, 3) ? -a : 1 + 2 * 3]
end
#> combined(x) => 8 6 -0.5

module Inner
twice(p) = p + p
end
elsewhere(a) = Inner.twice(Point(a, 1)).y                  #> elsewhere(x) => 2
without_method(a) = (Point(a, 1) / a).x                    #> without_method(x) => unsupported-julia Point

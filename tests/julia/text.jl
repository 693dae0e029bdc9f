# Strings and paths. The file `data.csv` holds the rows `a,b`, `1,2` and `3,4.5`.
using DelimitedFiles

const PATH = joinpath(@__DIR__, "data.csv")
column(k) = readdlm(PATH, ',', Float64, skipstart = 1)[:, k]       #> column(2) => 2 4.5
function with_header()
    cells, names = readdlm(normpath(joinpath(@__DIR__, "x", "..", "data" * ".csv")), ',', header = true)
    [cells[2], findfirst(name -> name == "b", vec(names))]
end
#> with_header() => 3 2
by_hand() = [parse(Float64, split(line, ",")[2]) for line in readlines(PATH)[2:end]]     #> by_hand() => 2 4.5
words() = length(split(strip(read(PATH, String))))                 #> words() => 3
exists(n) = [isfile(PATH), isfile(joinpath(dirname(PATH), "data$(n).csv"))] .* 1         #> exists(2) => 1 0

writes() = write(PATH, "1")                                        #> writes() => unsupported-julia `write`
command() = length(read(`ls`, String))                             #> command() => unsupported-julia command
pattern() = occursin(r"a", "a") ? 1 : 0                            #> pattern() => unsupported-julia literal

kinds() = ["a" == :a, 'a' == "a", :a == Symbol("a"), string(:a) == "a", 'a' in ("a", :a)] .* 1    #> kinds() => 0 0 1 1 0
form(t::AbstractString) = 1
form(t::Symbol) = 2
form(t::Char) = 3
forms() = [form("a"), form(:a), form('a'), form('a' * 'b')]        #> forms() => 1 2 3 1
#> [form("a"), form(Symbol("a"))] => 1 2

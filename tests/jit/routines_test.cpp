// Random functions with loops and recursion whose length the run decides.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <set>

#include "compiler/jit/compile_body.h"
#include "compiler/jit/direct_code.h"
#include "compiler/symbolic/calls.h"
#include "tests/stages/stages.h"

namespace couplet::testing {
namespace {

using runtime::Routine;

/// `f(x, y)`, which always ends. Its values stay near 1, and are smooth while no comparison changes.
class RandomFunction {
 public:
  explicit RandomFunction(unsigned seed) : random_(seed) {}

  std::string text() {
    std::string all = "function g(a::Real, b::Real, n::Real)::Real; v = [a, b]; if n < 0; return ";
    all += term(2) + "; end; return cos(g(";
    all += term(2) + ", ";
    all += term(1) + ", n - 1)) * b; end;";
    may_recur_ = true;
    all += "function f(x::Real, y::Real)::Real; a, b = x, y; v = [x * y, 1];" + loop(0);
    all += block(0) + "return a + 2 * b + 3 * v[1] + 5 * v[2]; end;";
    std::ranges::replace(all, ';', '\n');
    return all;
  }

 private:
  unsigned pick(std::size_t count) { return random_() % count; }
  std::string place() { return std::array{"a", "b", "v[1]", "v[2]"}[pick(4)]; }

  std::string term(int depth) {
    if (depth == 0) return place();
    static constexpr std::array forms{"sin({} + {})",        "tanh({} * {})",         "({} - {}) / 2",
                                      "{} / (2 + {}^2)",     "atan({}, 3 + {})",      "cos({})^3 * exp(-{}^2)",
                                      "log(2 + cos({}))^{}", "hypot({}, 2 + {}) / 3", "max({}, {} + 0.3)"};
    const std::string left = term(depth - 1);
    const std::string right = "(" + term(depth - 1) + ")";
    if (may_recur_ && pick(12) == 0) return fmt::format("g({}, {}, 3 * x)", left, right);
    return "(" + fmt::format(fmt::runtime(forms[pick(forms.size())]), left, right) + ")";
  }

  std::string loop(int depth) {
    const std::string index = fmt::format("i{}", depth);
    std::string text = pick(2) == 0 ? fmt::format("for {} in 1:(2 + 3 * y);", index)
                                    : fmt::format("{0} = 0; while {0} < 1 + 4 * x; {0} += 1;", index);
    text += block(depth + 1);
    text += fmt::format("v[mod({}, 2) + 1] = {};", index, term(1));
    if (pick(2) == 0)
      text += fmt::format("if {} > 0.83;", place()) + std::array{"break", "return a * b"}[pick(2)] + "; end;";
    return text + "end;";
  }

  std::string block(int depth) {
    std::string text;
    for (unsigned count = 1 + pick(2); count > 0; --count) {
      const unsigned kind = depth < 2 ? pick(4) : 0;
      if (kind == 3) {
        text += loop(depth);
        continue;
      }
      if (kind == 2) text += "if " + place() + " < 0.47;";
      text += place() + " = ";
      text += term(2) + (kind == 2 ? "; end;" : ";");
    }
    return text;
  }

  std::mt19937 random_;
  bool may_recur_ = false;
};

constexpr unsigned function_count = 40;

/// z = f(x, y), and its derivatives by x along the line on which y moves half as fast.
std::string model_for(unsigned seed) {
  return RandomFunction(seed).text() +
         component("variable x::Real; variable y::Real; variable z::Real[3]",
                   "der(x) = 1; der(y) = 0.5; z[1] = f(x, y); der(z[1]) = z[2]; der(z[2]) = z[3]");
}

std::vector<std::uint64_t> bits_of(std::span<const double> numbers) {
  std::vector<std::uint64_t> bits;
  for (const double number : numbers) bits.push_back(std::isnan(number) ? 0 : std::bit_cast<std::uint64_t>(number));
  return bits;
}

TEST_CASE("the body of a random routine gives the same bits interpreted and compiled") {
  if (!DirectCode::is_supported()) return;
  std::size_t compared = 0;
  for (unsigned seed = 0; seed < function_count; ++seed) {
    CAPTURE(seed);
    Outcome flat = flatten_text(model_for(seed));
    REQUIRE_MESSAGE(flat.model.has_value(), flat.messages);
    ExprGraph& graph = flat.model->graph;
    graph.time_derivative(flat.model->equations[EqId{2}].rhs);
    std::set<ExprId> tables;
    for (std::uint32_t index = 0; index < graph.size(); ++index) {
      const Node node = graph[ExprId{index}];
      if (node.op == Op::call && !runtime::is_self(graph.entries(node.fields[1]))) tables.insert(node.fields[1]);
    }
    std::mt19937 random(seed);
    for (const ExprId table : tables) {
      const Routine routine = runtime::stored_routine(graph.entries(table))->routine;
      runtime::Interpreter interpreted(routine);
      runtime::Interpreter compiled(routine);
      interpreted.compile_all([](const Routine&) { return runtime::CompiledBody(); });
      compiled.compile_all(compile_body);
      std::vector<double> inputs{1, 0, 0};
      while (inputs.size() < routine.input_count) inputs.push_back(std::uniform_real_distribution(0.0, 3.0)(random));
      std::array<runtime::CallState, 2> states;
      CHECK(bits_of(interpreted.call(inputs, states[0])) == bits_of(compiled.call(inputs, states[1])));
      CHECK(states[0].path == states[1].path);
      ++compared;
    }
  }
  CHECK(compared >= 2 * function_count);
}

TEST_CASE("a random function has the values of its unrolled form, and derivatives that agree with differences") {
  constexpr double step = 1e-6;
  for (unsigned seed = 0; seed < function_count; ++seed) {
    INFO(model_for(seed));
    Stages stages(model_for(seed));
    stages.code(seed % 8 == 0 ? MachineCode::Generator::llvm : MachineCode::Generator::quickest);
    const runtime::Model& model = stages.model();
    const runtime::Schedule all = model.schedule(model.assigned_variables(), runtime::Crossings::live);
    const double x = 0.113 + (0.0219 * seed);
    const double y = 0.917 - (0.0171 * seed);
    const auto values_at = [&](double shift) {
      std::vector<double> values = model.start_values;
      values[stages.slot("x")] = x + shift;
      values[stages.slot("y")] = y + (shift / 2);
      all.evaluate(values.data());
      return values;
    };
    const std::vector<double> here = values_at(0);
    const std::vector<double> before = values_at(-step);
    const std::vector<double> after = values_at(step);
    const auto slope = [&](runtime::Slot slot) {
      return doctest::Approx((after[slot] - before[slot]) / (2 * step)).epsilon(1e-6);
    };
    const Outcome unrolled =
        flatten_text(RandomFunction(seed).text() + component(fmt::format("parameter z::Real = f({}, {})", x, y)));
    CHECK(here[stages.slot("z[1]")] == doctest::Approx(unrolled.parameter("z")).epsilon(1e-12));
    CHECK(here[stages.slot("z[2]")] == slope(stages.slot("z[1]")));
    CHECK(here[stages.slot("z[3]")] == slope(stages.slot("z[2]")));

    // The rows' partial derivatives, chained along the same line.
    const runtime::Program& program = model.program;
    const runtime::Schedule smooth = model.schedule(model.assigned_variables());
    std::vector<double> partials(program.table.size());
    smooth.differentiate(here.data(), partials.data());
    std::vector<double> rates(here.size());
    rates[stages.slot("x")] = 1;
    rates[stages.slot("y")] = 0.5;
    for (const runtime::Row row : smooth.rows()) {
      std::size_t at = program.first_partial(row);
      for (const runtime::Slot input : program.inputs(row)) rates[program.target(row)] += partials[at++] * rates[input];
    }
    CHECK(rates[stages.slot("z[3]")] == slope(stages.slot("z[3]")));
  }
}

}  // namespace
}  // namespace couplet::testing

#include <bit>
#include <cmath>
#include <random>

#include "compiler/symbolic/differentiate.h"
#include "tests/stages/stages.h"

namespace couplet::testing {
namespace {

using runtime::Row;
using runtime::Slot;

std::vector<double> all_values(const runtime::Model& model, std::vector<double> values) {
  model.schedule(model.assigned_variables(), runtime::Crossings::live).evaluate(values.data());
  return values;
}

TEST_CASE("kernels compute what the C library does, and their partial derivatives match central differences") {
  constexpr double a = 0.3;
  constexpr double b = 1.7;
  const std::vector<std::pair<std::string, double>> cases{
      {"a * b - a / b", a * b - a / b},
      {"b^5 + a^-2 + b^a", std::pow(b, 5) + std::pow(a, -2) + std::pow(b, a)},
      {"sqrt(b) * cbrt(a)", std::sqrt(b) * std::cbrt(a)},
      {"exp(a) * log(b) + expm1(b) * log1p(a)", std::exp(a) * std::log(b) + std::expm1(b) * std::log1p(a)},
      {"sin(a) * cos(b) - tan(b)", std::sin(a) * std::cos(b) - std::tan(b)},
      {"asin(a) + 2 * acos(a) + atan(b)", std::asin(a) + 2 * std::acos(a) + std::atan(b)},
      {"sinh(a) * cosh(b) - tanh(b)", std::sinh(a) * std::cosh(b) - std::tanh(b)},
      {"asinh(a) * acosh(b) - atanh(a)", std::asinh(a) * std::acosh(b) - std::atanh(a)},
      {"atan(a, -b)", std::atan2(a, -b)},
      {"abs(a - b) + 2 * min(a, b) + 4 * max(a, b)", b - a + 2 * a + 4 * b},
      {"ifelse(a < b and not (a > 1 or b <= 0), a, sqrt(-b)) * floor(2 * b)", 3 * a}};
  std::string relations = "der(a) = 0; der(b) = 0";
  for (std::size_t k = 0; k < cases.size(); ++k) relations += ";f[" + std::to_string(k + 1) + "] = " + cases[k].first;
  Stages stages(component("variable a::Real; variable b::Real; variable f::Real[11]", relations));
  const runtime::Model& model = stages.model();
  std::vector<double> values = model.start_values;
  values[stages.slot("a")] = a;
  values[stages.slot("b")] = b;
  values = all_values(model, values);
  for (std::size_t k = 0; k < cases.size(); ++k) {
    CAPTURE(cases[k].first);
    CHECK(values[stages.slot("f[" + std::to_string(k + 1) + "]")] == doctest::Approx(cases[k].second).epsilon(1e-14));
  }

  const runtime::Program& program = model.program;
  const runtime::Schedule smooth = model.schedule(model.assigned_variables());
  std::vector<double> partials(program.table.size());
  smooth.differentiate(values.data(), partials.data());
  for (const Row row : smooth.rows()) {
    std::uint32_t position = program.first_partial(row);
    for (const Slot input : program.inputs(row)) {
      const auto moved = [&](double change) {
        std::vector<double> trial = values;
        trial[input] += change;
        program.evaluate(row, trial.data());
        return trial[program.target(row)];
      };
      const double partial = partials[position++];
      const runtime::Kernel* source = model.is_target(input) ? &program.kernel(model.row_of(input)) : nullptr;
      const bool is_truth_value = source != nullptr && (source->is_crossing || source->is_share);
      if (!is_truth_value) CHECK(partial == doctest::Approx((moved(1e-6) - moved(-1e-6)) / 2e-6).epsilon(1e-7));
    }
  }
}

TEST_CASE("direct, quick, optimized and vector kernels give the very same numbers") {
  constexpr int count = 303;
  Stages stages(heated_rod, {{"N", std::to_string(count)}});
  const runtime::Model& model = stages.model();
  const auto cell = [&](const char* name, int i) { return stages.slot(name + ("[" + std::to_string(i) + "]")); };
  std::vector<double> start = model.start_values;
  for (int i = 1; i <= count; ++i) start[cell("T", i)] = std::cos(i);
  const std::vector<double> quick = all_values(model, start);
  Stages other(heated_rod, {{"N", std::to_string(count)}});
  const MachineCode& code = other.code(MachineCode::Generator::llvm);
  CHECK(all_values(other.model(), start) == quick);
  code.count_running_time(1e6);
  CHECK(all_values(other.model(), start) == quick);
  for (int i = 2; i <= count; i += 43) {
    const double flow = (1 + 1.0 * i / count) * (std::cos(i - 1) - std::cos(i)) / (1 + std::cos(i) * std::cos(i));
    CHECK(quick[cell("q", i)] == doctest::Approx(flow).epsilon(1e-14));
  }
  CHECK(kernel_text(stages.lowered().kernels).find("fdiv <4 x double>") != std::string::npos);
}

/// Shapes of random operations. With all partial derivatives, they need more values at once than there are registers.
class RandomKernels {
 public:
  static constexpr std::uint32_t inputs = 20;
  static constexpr std::uint32_t width = inputs + 1;
  static constexpr std::uint32_t rows = 11;

  explicit RandomKernels(int count) {
    for (int k = 0; k < count; ++k) {
      const auto plain = static_cast<std::uint32_t>(source.shapes.size());
      const bool has_calls = k % 2 == 0;
      add({expression(6, has_calls), inputs});
      if (has_calls) continue;
      EquationShape strip = source.shapes.back();
      strip.row_count = 1'000'000;
      strip.strip = {plain, {}};
      for (std::uint32_t input = 0; input < inputs; ++input) strip.strip->strides.push_back(Stride(input % 3));
      add(strip);
    }
    for (std::uint32_t row = 0; row < rows; ++row) {
      table_.push_back(row);
      for (std::uint32_t input = 0; input < inputs; ++input) {
        const std::array<Slot, 3> offsets{0, row, static_cast<Slot>(random_() % rows)};
        table_.push_back(((input + 1) * rows) + offsets[input % 3]);
      }
    }
    const std::array special{0.0, -0.0, 1.0, 0.5, HUGE_VAL, std::nan("")};
    for (std::uint32_t slot = 0; slot < width * rows; ++slot) {
      const double ordinary = (static_cast<double>(random_() % 4001) / 1000) - 2;
      values_.push_back(slot % 5 == 0 ? special[random_() % special.size()] : ordinary);
    }
  }

  /// The bits of all values and partial derivatives, with one pattern for every NaN.
  [[nodiscard]] std::vector<std::uint64_t> results(const runtime::Kernel& kernel, std::uint32_t count) const {
    std::vector<double> numbers = values_;
    numbers.resize(2 * values_.size());
    kernel.evaluate(numbers.data(), table_.data(), count);
    kernel.differentiate(numbers.data(), table_.data(), count, &numbers[values_.size()]);
    std::vector<std::uint64_t> bits;
    bits.reserve(numbers.size());
    for (const double number : numbers) bits.push_back(std::isnan(number) ? 1 : std::bit_cast<std::uint64_t>(number));
    return bits;
  }

  KernelSource source;

 private:
  ExprId expression(int depth, bool has_calls) {
    using enum Op;
    constexpr std::array plain{add,        subtract,    multiply,    multiply, divide, add,        negate,
                               abs,        sqrt,        min,         max,      less,   less_equal, equal,
                               logical_or, logical_and, logical_not, select,   blend,  subtract};
    constexpr std::array calls{sin, exp, atan2, hypot, cbrt, floor, sind, modulo_error};
    if (depth == 0) return source.graph.variable(static_cast<VarId>(random_() % inputs));
    const Op op = has_calls && random_() % 4 == 0 ? calls[random_() % calls.size()] : plain[random_() % plain.size()];
    std::array<ExprId, 3> operands{};
    for (std::size_t k = 0; k < arity(op); ++k) operands[k] = expression(depth - 1, has_calls);
    if (random_() % 16 == 0) operands[0] = source.graph.power(operands[0], source.graph.constant(-3));
    return source.graph.apply(op, operands[0], operands[1], operands[2]);
  }

  void add(const EquationShape& shape) {
    source.shapes.push_back(shape);
    PartialDifferentiator partial(source.graph);
    std::vector<ExprId>& partials = source.partials.emplace_back();
    for (std::uint32_t k = 0; k < inputs; ++k)
      partials.push_back(partial(shape.value, source.graph.variable(VarId{k})));
  }

  std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases in every run
  std::vector<Slot> table_;
  std::vector<double> values_;
};

TEST_CASE("direct code agrees with LLVM's to the last bit, also on zeros, infinities and NaNs") {
  const RandomKernels random(60);
  std::vector<runtime::Kernel> direct(random.source.shapes.size());
  std::vector<runtime::Kernel> by_llvm(direct.size());
  const MachineCode direct_code(random.source, direct);
  const MachineCode llvm_code(random.source, by_llvm, MachineCode::Generator::llvm);
  for (std::size_t k = 0; k < direct.size(); ++k) {
    CAPTURE(k);
    for (const std::uint32_t count : {1U, 8U, RandomKernels::rows}) {
      CHECK(random.results(direct[k], count) == random.results(by_llvm[k], count));
    }
  }
}

}  // namespace
}  // namespace couplet::testing

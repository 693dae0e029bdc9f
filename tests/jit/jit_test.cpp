#include <cmath>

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

TEST_CASE("quick, optimized and vector kernels give the very same numbers") {
  constexpr int count = 303;
  Stages stages(heated_rod, {{"N", std::to_string(count)}});
  const runtime::Model& model = stages.model();
  const auto cell = [&](const char* name, int i) { return stages.slot(name + ("[" + std::to_string(i) + "]")); };
  std::vector<double> start = model.start_values;
  for (int i = 1; i <= count; ++i) start[cell("T", i)] = std::cos(i);
  const std::vector<double> quick = all_values(model, start);
  stages.code().count_running_time(1e6);
  CHECK(all_values(model, start) == quick);
  for (int i = 2; i <= count; i += 43) {
    const double flow = (1 + 1.0 * i / count) * (std::cos(i - 1) - std::cos(i)) / (1 + std::cos(i) * std::cos(i));
    CHECK(quick[cell("q", i)] == doctest::Approx(flow).epsilon(1e-14));
  }
  CHECK(kernel_text(stages.lowered().kernels).find("fdiv <4 x double>") != std::string::npos);
}

}  // namespace
}  // namespace couplet::testing

#include <algorithm>

#include "compiler/lower/find_strips.h"
#include "tests/stages/stages.h"

namespace couplet::testing {
namespace {

using runtime::Row;
using runtime::Slot;

std::uint32_t rows_in_strips(const LoweredModel& lowered) {
  std::uint32_t count = 0;
  for (const EquationShape& shape : lowered.kernels.shapes) count += shape.strip ? shape.row_count : 0;
  return count;
}

TEST_CASE("the code does not grow with the model") {
  Stages small(heated_rod, {{"N", "300"}});
  Stages large(heated_rod, {{"N", "3000"}});
  CHECK(large.lowered().model.program.size() > 9 * small.lowered().model.program.size());
  CHECK(kernel_text(large.lowered().kernels).size() == kernel_text(small.lowered().kernels).size());
}

TEST_CASE("rows share a shape only if they repeat their inputs alike and have the same exponents") {
  const auto shapes = [](const std::string& relations) {
    Stages stages(component("variable x::Real; variable y::Real", relations));
    return stages.lowered().kernels.shapes.size();
  };
  CHECK(shapes("der(x) = 2 * x * y; der(y) = 3 * y * x") == 1);
  CHECK(shapes("der(x) = 2 * x * y; der(y) = 3 * y * y") == 2);
  CHECK(shapes("der(x) = y^2; der(y) = x^2") == 1);
  CHECK(shapes("der(x) = y^2; der(y) = x^3") == 2);
}

TEST_CASE("a row reads only what is known before it") {
  for (const char* text : {heated_rod, cartesian_pendulum}) {
    Stages stages(text);
    const runtime::Model& model = stages.lowered().model;
    for (Row row = 0; row < model.program.size(); ++row) {
      CHECK(model.program.target(row) == model.first_target() + row);
      for (const Slot input : model.program.inputs(row)) CHECK(input < model.program.target(row));
    }
  }
}

TEST_CASE("independent rows form strips, and the rows of a recurrence do not") {
  Stages rod(heated_rod, {{"N", "300"}});
  CHECK(rows_in_strips(rod.lowered()) > 0.95 * rod.lowered().model.program.size());
  Stages recurrence(component("variable x::Real[300]", "x[1] = time; for i in 2:300; x[i] = 2 / (1 + x[i - 1]); end"));
  CHECK(rows_in_strips(recurrence.lowered()) == 0);
}

TEST_CASE("a long sum is cut into rows of bounded width") {
  Stages stages(component("variable x::Real[2000]; variable total::Real",
                          "total = sum(x); for i in 1:2000; der(x[i]) = i * time; end"));
  CHECK(std::ranges::max(stages.lowered().model.program.kernels, {}, &runtime::Kernel::width).width < 100);
}

TEST_CASE("a condition becomes a switch, which knows whether its time can be computed") {
  Stages stages(component("variable x::Real", "der(x) = ifelse(2 * time > 1, 1, 2) + ifelse(x > 3, 4, 5)"));
  const std::vector<runtime::ZeroCrossing>& switches = stages.lowered().model.crossings;
  CHECK(switches.size() == 2);
  CHECK(std::ranges::count_if(switches, &runtime::ZeroCrossing::affine_in_time) == 1);
}

TEST_CASE("the rates do not wait for outputs that no state needs") {
  Stages stages(component("variable x::Real; variable shown::Real", "der(x) = -2 * x; shown = exp(x)"));
  const runtime::Model& model = stages.lowered().model;
  const runtime::Schedule rates = model.schedule(model.explicit_rates);
  CHECK(rates.rows().size() == 1);
  CHECK_FALSE(rates.needs(stages.slot("shown")));
}

}  // namespace
}  // namespace couplet::testing

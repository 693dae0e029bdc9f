#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/jit/jit.h"
#include "compiler/structure/reduce.h"
#include "tests/flatten/fixture.h"

namespace couplet::testing {

/// The last definition of a text, taken through the compiler as far as a test asks.
class Stages {
 public:
  explicit Stages(const std::string& text, const std::vector<Override>& overrides = {});

  /// The codes of the diagnostics with which index reduction refuses the model.
  [[nodiscard]] std::string refusal();
  const ReducedSystem& reduced();
  const LoweredModel& lowered();
  /// With machine code in its kernels.
  const runtime::Model& model();
  /// The first call decides the generator.
  const MachineCode& code(MachineCode::Generator generator = MachineCode::Generator::quickest);

  /// As the model would write them, sorted.
  [[nodiscard]] Lines names(const std::vector<std::uint32_t>& unknowns);
  [[nodiscard]] runtime::Slot slot(std::string_view variable);

 private:
  Outcome flat_;
  std::unique_ptr<ParameterEvaluator> evaluate_;
  std::optional<ReducedSystem> reduced_;
  std::optional<LoweredModel> lowered_;
  std::optional<MachineCode> code_;
};

inline constexpr const char* cartesian_pendulum = R"(
component Pendulum
  variable x::Real(guess = 1)
  variable y::Real
  variable pull::Real
relations
  initial y = -0.3
  initial der(y) = 0.2
  der(der(x)) = -pull * x
  der(der(y)) = -pull * y - 9.81
  x^2 + y^2 = 1
end
)";

/// `N` cells in a row, each with a parameter of its own.
inline constexpr const char* heated_rod = R"(
component Rod
  structural parameter N::Integer = 10
  parameter k::Real[N] = [1 + i / N for i in 1:N]
  variable T::Real[N]
  variable q::Real[N]
relations
  q[1] = sin(time) - T[1]
  der(T[N]) = q[N]
  for i in 2:N
    q[i] = k[i] * (T[i - 1] - T[i]) / (1 + T[i]^2)
    der(T[i - 1]) = q[i - 1] - q[i] - 0.1 * abs(T[i - 1])
  end
  for i in 1:N
    initial T[i] = cos(i)
  end
end
)";

}  // namespace couplet::testing

#pragma once

#include <cstdint>
#include <string>

namespace couplet {

/// A modification from outside the model, as `--set NAME=EXPR` makes it. Of two for one name, the later wins.
struct Override {
  enum class Kind : std::uint8_t {
    parameter,      ///< The value of a parameter, structural or not.
    initial_value,  ///< The declared initial value of a variable, as a test case's `initial` gives it.
  };
  std::string name;        ///< At any depth: `k`, `loss[2].R`, `body.r[1]`.
  std::string expression;  ///< Read in the scope of the model (or of the analysis, for its own parameters).
  Kind kind = Kind::parameter;
};

}  // namespace couplet

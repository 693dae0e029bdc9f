#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/run.h"
#include "runtime/model/parameter_program.h"

namespace couplet::runtime {

/// One of the numbers that an FMU shows. Its position is its value reference.
struct Signal {
  enum class Role : std::uint8_t { time, parameter, calculated, input, output, local };
  enum class Type : std::uint8_t { real, integer, boolean };
  std::string name;
  Role role = Role::local;
  Type type = Type::real;
  std::uint32_t place = 0;  ///< A cell of the parameter program for the two kinds of parameter, or else a slot.
  bool negated = false;

  [[nodiscard]] bool is_cell() const { return role == Role::parameter || role == Role::calculated; }
};

/// All that an FMU needs of its model besides the code of the kernels.
struct SerializedModel {
  std::string token;
  Model model;
  ParameterProgram parameters;  ///< The free ones are the signals from position 1 on.
  std::uint32_t free_count = 0;
  RunSettings settings;
  std::vector<Signal> signals;
  std::vector<std::string> slot_names;  ///< Up to the parameters; empty for an intermediate.
  std::vector<std::string> assertion_messages;
};

/// Only the runtime that is linked with these bytes reads them, so their format may change freely.
[[nodiscard]] std::string serialize_model(const SerializedModel& serialized);
[[nodiscard]] SerializedModel deserialize_model(std::string_view bytes);

}  // namespace couplet::runtime

#pragma once

#include <string>
#include <vector>

#include "compiler/flatten/flat_model.h"
#include "compiler/flatten/value.h"

namespace couplet::flattening {

struct Context;
class Settings;

/// The attributes `min` and `max`. Parameters are checked here; the bounds of variables go into the model, for the run.
class Bounds {
 public:
  explicit Bounds(Context& context) : context_(context) {}

  void add_variables(const Settings& settings, const Value& leaves);
  /// `values` are the leaves of ordinary parameters, or what structural ones have been replaced by.
  void add_parameters(const Settings& settings, const Value& values);

  /// After the parameters have their values: warns of those that are out of bounds.
  void finish();

 private:
  struct ParameterBound {
    ExprId value;
    ExprId limit;
    bool is_upper;
    SourceSpan span;   ///< Where the value is given, for a structural parameter.
    std::string name;  ///< Likewise.
  };

  Context& context_;
  std::vector<ParameterBound> parameters_;
};

}  // namespace couplet::flattening

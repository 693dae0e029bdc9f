#pragma once

#include <string>
#include <vector>

#include "compiler/build/parameters.h"

namespace couplet::build {

/// Checks the attributes `min` and `max` of parameters. Those of variables are in `FlatModel::bounds`, for the run.
class Bounds {
 public:
  struct ParameterBound {
    ExprId value;  ///< A parameter's leaf, or the constant that has replaced a structural parameter.
    ExprId limit;
    bool is_upper;
    SourceSpan span;   ///< Where the value is given, for a structural parameter.
    std::string name;  ///< Of a structural parameter.
  };

  Bounds(FlatModel& model, Reporter& report, Parameters& parameters)
      : model_(model), report_(report), parameters_(parameters) {}

  void add(ParameterBound bound) { bounds_.push_back(std::move(bound)); }

  /// After the parameters have their values: warns of those that are out of bounds, and drops infinite bounds.
  void finish();

 private:
  FlatModel& model_;
  Reporter& report_;
  Parameters& parameters_;
  std::vector<ParameterBound> bounds_;
};

}  // namespace couplet::build

#pragma once

#include <optional>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/integrate/error_weights.h"

namespace couplet::runtime {

/// Notices a model whose states are all so small that the tolerance says nothing about their curves. One small state
/// among large ones cannot be told from the noise that those leave in it.
class Resolution {
 public:
  Resolution(const Model& model, const Dynamics& dynamics, const ErrorWeights& weights)
      : model_(model), dynamics_(dynamics), weights_(weights) {}

  /// Whether no state has been seen to stand clear of its tolerance.
  [[nodiscard]] bool is_in_doubt() const { return is_in_doubt_; }
  void observe(const std::vector<double>& values);
  /// Names the largest state, if all have stayed too small and are more than rounding.
  [[nodiscard]] std::optional<RunDiagnostic> verdict() const;

 private:
  const Model& model_;
  const Dynamics& dynamics_;
  const ErrorWeights& weights_;
  bool is_in_doubt_ = true;
  RunDiagnostic::Variable largest_{0, 0};
  std::vector<double> reciprocal_errors_;
};

}  // namespace couplet::runtime

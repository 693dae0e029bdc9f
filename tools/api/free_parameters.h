#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/driver/tunable_model.h"
#include "compiler/dyad/flatten.h"

/// Which `--set` options can become the free parameters of a `TunableModel`.
namespace couplet {

/// The Real parameter that `--set NAME=NUMBER` has set, unless the name is structural or means something else.
[[nodiscard]] std::optional<ParamId> settable_parameter(const TransientAnalysis& analysis, std::string name);
/// Whether setting one of the names would also set the other, as with `r` and `r[1]`.
[[nodiscard]] bool names_overlap(std::string_view first, std::string_view second);
/// Whether flattening for these values of the free parameters would say the same of `min`, `max` and the like as the
/// flattening that was compiled.
[[nodiscard]] bool has_the_same_checks(const TunableModel& model, std::span<const double> values);

/// A flattened model, which also gives the model for other numbers in those of its overrides that are free.
class Flattening {
 public:
  Flattening(TransientAnalysis analysis, std::vector<Override> overrides);

  /// Empty if these overrides need a flattening of their own.
  [[nodiscard]] std::optional<TransientAnalysis> with(std::span<const Override> overrides) const;
  [[nodiscard]] std::span<const NameId> free_names() const { return free_names_; }

 private:
  TransientAnalysis analysis_;
  std::vector<Override> overrides_;
  std::vector<bool> is_free_;  ///< For each override.
  std::vector<ParamId> free_;
  std::vector<NameId> free_names_;
};

}  // namespace couplet

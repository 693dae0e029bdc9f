#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>

#include "compiler/driver/tunable_model.h"

namespace couplet {

/// The last few compilations of the models that analyses make of one flattening. Each serves again for an equal model,
/// and for one that differs only in the values of free parameters. Models are compared by their contents, so an
/// analysis need not say which of its settings matter.
class CompilationCache {
 public:
  /// As `CompiledModel::compile`, whose warnings it repeats. `free_names` are those of the free parameters.
  [[nodiscard]] std::optional<CompiledModel> compile(FlatModel model, std::span<const NameId> free_names,
                                                     Diagnostics& diags);
  /// For a new flattening.
  void clear() { entries_.clear(); }
  /// How many calls have had to compile.
  [[nodiscard]] std::size_t misses() const { return misses_; }

 private:
  struct Entry {
    std::uint64_t digest;
    TunableModel model;
    Diagnostics warnings;
  };

  std::deque<Entry> entries_;  ///< The latest to be used comes first.
  std::size_t misses_ = 0;
};

}  // namespace couplet

#pragma once

#include <map>
#include <span>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/graph/adjacency.h"
#include "runtime/parts/vanishing_terms.h"

namespace couplet::runtime {

/// What a submodel takes of the whole. Each list is ascending.
struct Selection {
  /// Unknowns, discrete values and targets. The rates and the time come with them, and so does each zero crossing,
  /// contact, update, assertion and the like whose slot is among them.
  std::vector<Slot> slots;
  std::vector<std::uint32_t> constraints, initial_conditions, branches;
  std::vector<Output> columns;
  std::vector<PrunedRow> pruned_rows;  ///< In place of the rows of these targets.
};

/// A model made of some of another's equations, and the way back to that one's slots and numbers.
struct Submodel {
  Model model;
  std::vector<Output> columns;
  /// For each of its slots, the slot in the whole model. All steps of a pruned row map to that row's target.
  std::vector<Slot> slots;
  /// From this slot on, the discrete values hold inputs that are not selected. The time's remainder follows them.
  Slot first_frozen = 0;
  /// For each of its kernels after the four of arithmetic, the kernel in the whole model.
  std::vector<std::uint32_t> kernels;
  std::vector<std::uint32_t> constraints, initial_conditions, branches, contacts;

  /// Copies its unknowns, discrete values and targets to their places in the whole.
  void copy_back(std::span<const double> own, std::span<double> whole) const;
  /// For an unknown of the whole that has been selected.
  [[nodiscard]] Slot own_unknown(Slot unknown) const;
  [[nodiscard]] RunDiagnostic in_terms_of(const Model& whole, RunDiagnostic diagnostic) const;
  [[nodiscard]] Event in_terms_of(const Model& whole, Event event) const;
  /// Takes over the code that has been optimized since it was made. Other threads may be running it.
  void renew_kernels(const Model& whole);
};

/// Makes submodels, each in time linear in its own size. The whole must outlive it.
class SubmodelMaker {
 public:
  explicit SubmodelMaker(const Model& whole);

  /// A slot that is read and not selected keeps its start value. `values` has those, for the whole.
  /// Of a branch it takes the `reinit`s of the selected variables.
  [[nodiscard]] Submodel make(Selection selection, std::span<const double> values);

 private:
  void lay_out(const Selection& selection, std::span<const double> values, Submodel& part);
  void freeze_inputs(const Selection& selection, std::span<const double> values, Submodel& part);
  Slot own(Slot slot, Submodel& part);
  void take_rows(std::span<const PrunedRow> pruned_rows, std::span<const double> values, Submodel& part);
  void take_items(Submodel& part);
  void take_branches(Submodel& part);

  const Model& whole_;
  graph::Adjacency items_;  ///< For each slot, the items that it is the key of, numbered through all lists.
  std::vector<std::uint32_t> plain_kernels_;
  std::vector<bool> is_reported_;  ///< For the result of each zero crossing, whether a variable reads it.
  std::vector<Slot> own_slots_;
  std::map<std::uint64_t, Slot> frozen_;  ///< By the bits of their values.
};

}  // namespace couplet::runtime

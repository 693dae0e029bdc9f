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
  /// Unknowns, held values and targets. The rates and the time come with them, and so does each zero crossing, contact,
  /// update, assertion and the like whose slot is among them.
  std::vector<Slot> slots;
  std::vector<std::uint32_t> constraints, initial_conditions, branches;
  std::vector<Output> columns;
  std::vector<PrunedRow> pruned_rows;  ///< In place of the rows of these targets.
};

/// A model made of some of another's equations, and the way back to that one's slots and numbers.
struct Submodel {
  Model model;
  std::vector<Output> columns;
  std::vector<Slot> slots;  ///< In the whole, for each of its own. The steps of a pruned row have its target.
  Slot first_frozen = 0;    ///< From here to the last but one, the held values stand for what is not selected.
  std::vector<std::uint32_t> kernels;  ///< In the whole, for those after the ones of arithmetic.
  std::vector<std::uint32_t> constraints, initial_conditions, branches, contacts;

  /// Copies its unknowns, held values and targets to their places in the whole.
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
  graph::Adjacency items_;  ///< For each slot those that come with it, numbered through all lists.
  std::vector<std::uint32_t> plain_kernels_;
  std::vector<bool> is_reported_;  ///< For the result of each switch, whether a variable reads it.
  std::vector<Slot> own_slots_;
  std::map<std::uint64_t, Slot> frozen_;  ///< By the bits of their values.
};

}  // namespace couplet::runtime

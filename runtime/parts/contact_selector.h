#pragma once

#include <span>
#include <vector>

#include "runtime/parts/broad_phase.h"
#include "runtime/parts/slot_graph.h"
#include "runtime/parts/submodel.h"

namespace couplet::runtime {

/// Makes submodels without some of the removable contacts, and without the rows that only those need or make 0.
class ContactSelector {
 public:
  /// All must outlive it.
  ContactSelector(const Model& model, std::span<const RemovableContact> contacts, const BroadPhase& broad_phase,
                  std::span<const Output> columns);

  /// Whether the contact and its friction are in the state in which they can be left out.
  [[nodiscard]] bool is_idle(std::size_t k, std::span<const double> values) const;
  /// The submodel with the `kept` contacts, and with the initial conditions if it `starts`. The `values` that vanish
  /// without the other contacts are set to 0.
  [[nodiscard]] Submodel select(std::span<const std::uint32_t> kept, std::span<double> values, bool starts);

 private:
  void complete(Selection& selection, std::span<const Slot> roots, const std::vector<bool>& is_barred) const;

  const Model& model_;
  std::span<const RemovableContact> contacts_;
  SlotGraph graph_{model_};
  graph::Adjacency readers_ = graph_.sources.transposed(model_.first_parameter());
  SubmodelMaker maker_{model_};
  std::vector<bool> vanishes_;
  std::vector<Slot> vanishing_;
  std::vector<bool> is_removed_;  ///< For each slot, whether it is left out when all contacts are.
  Selection base_;  ///< What every submodel has. Its slots are only the roots, from which `complete` finds the rest.
};

}  // namespace couplet::runtime

#pragma once

#include <functional>
#include <vector>

#include "compiler/lower/rows.h"

namespace couplet {

/// Lowers what happens at events. It works before the slots are laid out, so it fills the model with tickets, and
/// exchanges them afterwards.
class EventLowering {
 public:
  /// The model's own held values, then one for each branch and each reinit.
  static std::uint32_t held_count(const EventExpressions& events);

  /// Adds the rows; those of the equations must be there already.
  EventLowering(FlatModel& flat, const EventExpressions& events, RowBuilder& builder, runtime::Model& model);

  void exchange_tickets(const std::function<runtime::Slot(Operand)>& slot_of);

 private:
  void add_branches();
  void add_contacts();
  ExprId reserve(std::size_t index);
  runtime::Slot ticket(Operand operand);
  runtime::Slot place(ExprId expression, const Origin& origin) { return ticket(builder_.place(expression, origin)); }
  runtime::Slot held(DiscreteId id) { return ticket({builder_.held_cell(index_of(id))}); }

  ExprGraph& graph_;
  const EventExpressions& events_;
  RowBuilder& builder_;
  runtime::Model& model_;
  std::vector<Operand> operands_;
};

}  // namespace couplet

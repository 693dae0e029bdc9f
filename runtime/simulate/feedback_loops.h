#pragma once

#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

/// States that all act on each other, by any way: a strongly connected part of the model. Whether they are stable does
/// not depend on any other state.
struct FeedbackLoop {
  std::vector<Slot> states;                    ///< Or candidates.
  std::vector<Row> rows;                       ///< Those on the ways between them, apart from the crossings, in order.
  std::vector<const ZeroCrossing*> crossings;  ///< Likewise on those ways.
  bool has_implicit_part = false;
  bool has_discrete_value = false;  ///< As of a sampled controller, a contact or a `reinit`.
  bool has_delay = false;
};

/// Constraints that share an unknown count as one. Linear time.
[[nodiscard]] std::vector<FeedbackLoop> find_feedback_loops(const Model& model);

}  // namespace couplet::runtime

#pragma once

#include <span>
#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

/// A contact that can be left out of a model while its gap is open, with the friction that it presses: the gap follows
/// from a few states, and each force is an unknown that its own constraint then makes 0.
struct RemovableContact {
  struct Member {
    std::uint32_t contact = 0;
    Slot force = no_slot;  ///< The unknown.
    std::uint32_t constraint = 0;
    std::vector<Slot> crossings;  ///< The results of the zero crossings that end its status.
  };

  Slot gap;
  std::vector<Member> members;  ///< The contact itself comes first.
};

/// Cost: linear.
[[nodiscard]] std::vector<RemovableContact> removable_contacts(const Model& model);

/// For each slot before the parameters, whether it is 0 as long as the forces of all these contacts are.
[[nodiscard]] std::vector<bool> vanishing_slots(const Model& model, std::span<const RemovableContact> contacts);

}  // namespace couplet::runtime

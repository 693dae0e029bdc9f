#pragma once

#include <vector>

#include "runtime/contact/contact_response.h"
#include "runtime/contact/margins.h"

namespace couplet::runtime {

/// Works out which friction sticks, where a spring or a damper lies behind it and no mass.
///
/// Its speed may jump, so it needs no impulses: it slides once its force passes the limit, and sticks once its speed
/// turns. Behind a spring the force cannot pass the limit even for an instant, so the slider jumps by as much as it
/// must. Its functions need the equations solved and the margins up to date.
class MasslessFriction {
 public:
  MasslessFriction(const Model& model, std::vector<double>& values, ContactResponse& response, const Margins& margins);

  /// Before anything at an event has changed.
  void begin_event();
  /// Returns whether states have jumped. If they must not, what would need that is left for later.
  bool resolve(bool may_jump);
  /// Whether it is more than `clearance` margins from a change of its status, and its force has not jumped.
  [[nodiscard]] bool is_clear(std::uint32_t index, double clearance) const;

 private:
  using Indices = std::vector<std::uint32_t>;

  [[nodiscard]] double reserve(const Contact& contact) const;
  [[nodiscard]] double excess(const Contact& contact) const;
  [[nodiscard]] double jump_of_force(std::uint32_t index) const;
  [[nodiscard]] bool must_change(std::uint32_t index, bool may_jump) const;
  [[nodiscard]] Indices next_changes(bool may_jump, Indices& islands);
  void set_directions(const Indices& indices, bool slide);
  bool slip(Indices indices);
  bool change_statuses(const Indices& indices);

  const Model& model_;
  std::vector<double>& values_;
  ContactResponse& response_;
  const Margins& margins_;
  Indices indices_;
  std::vector<double> excesses_;  ///< For each contact, when last looked at.
};

}  // namespace couplet::runtime

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/contact/complementarity.h"
#include "runtime/dae/tangent.h"

namespace couplet::runtime {

/// What the forces of a group of contacts do, read from the model's own equations.
///
/// It knows no mechanics. The rates of the states are affine in the contact forces, so it opens the contacts, and takes
/// the exact derivatives of each gap's acceleration and each state's rate by each force. All functions throw a
/// `RunFailure` if the equations have no solution.
class ContactResponse {
 public:
  using Vector = std::vector<double>;  ///< One number for each member of the group.

  ContactResponse(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance);

  /// Brings the gaps, their rates and the forces up to date with the unknowns.
  void evaluate() { data_.evaluate(schedule_); }

  /// Opens the `candidates`. The group is those that the forces of the `seeds` (ascending) reach, directly or through
  /// others. Its members keep their order and are left without force; the rest keep the force that they have.
  /// Cost: a few solutions of the equations, and one substitution for each member.
  void open(std::span<const std::uint32_t> candidates, std::span<const std::uint32_t> seeds);
  /// Makes all candidates as they were before `open`.
  void restore();
  [[nodiscard]] bool has_friction() const { return has_friction_; }
  /// After contacts have opened or closed.
  void solve_anew();

  [[nodiscard]] const std::vector<std::uint32_t>& members() const { return members_; }
  /// The Delassus matrix: the response of each acceleration to each member's force.
  [[nodiscard]] const SquareMatrix& delassus() const { return delassus_; }
  /// Likewise of each limit of friction.
  [[nodiscard]] const SquareMatrix& limit_slopes() const { return limit_slopes_; }
  [[nodiscard]] const Vector& free_accelerations() const { return free_accelerations_; }
  [[nodiscard]] Vector read(Slot Contact::* part) const;

  /// The limits of friction under these forces.
  Vector limits(const Vector& forces);
  /// The impulses that friction can take along with these: 0, unless its limit grows with a force in the group.
  Vector impulse_limits(const Vector& impulses);
  /// Makes the states jump. Returns by how much the members' rates then differ from what the matrix predicts.
  Vector apply_impulses(const Vector& impulses);

 private:
  struct Candidate {
    std::uint32_t index;
    double closed, direction, smoothing;  // as they were
    bool is_member = false;
    Vector accelerations, limits;  ///< Of each candidate, for a unit of this one's force.
  };

  void solve();
  void solve_with(const Vector& forces, double scale);
  void linearize();
  const std::vector<double>& respond(std::span<const std::uint32_t> contacts, const Vector& forces);
  [[nodiscard]] bool cancels(Slot slot) const;
  void differentiate(std::size_t place, std::vector<std::size_t>& group);
  void find_group(std::vector<std::size_t>& group);
  [[nodiscard]] double pressing_scale(const Vector& impulses) const;

  const Model& model_;
  RunData& data_;
  std::vector<double>& values_ = data_.values;
  Dynamics& dynamics_;
  Tolerance tolerance_;
  Schedule schedule_;
  bool has_friction_;
  std::vector<Slot> rates_;     ///< Where the program leaves the rate of each unknown.
  std::vector<Slot> implicit_;  ///< The unknowns for which `tangent_` was made.
  std::optional<Tangent> tangent_;
  std::vector<Candidate> candidates_;
  std::vector<std::uint32_t> members_;
  SquareMatrix delassus_, limit_slopes_;
  Vector free_accelerations_;
};

}  // namespace couplet::runtime

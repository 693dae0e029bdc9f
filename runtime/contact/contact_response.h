#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/contact/complementarity.h"
#include "runtime/dae/tangent.h"

namespace couplet::runtime {

/// Contacts whose forces bear on each other, and on no others that are being worked out.
struct ContactGroup {
  std::vector<std::uint32_t> members;
  SquareMatrix delassus;      ///< The Delassus matrix: each acceleration by each member's force.
  SquareMatrix limit_slopes;  ///< Likewise each limit of friction by each force.
  std::vector<double> free_accelerations, free_limits;  // without any force of the members
};

/// The response of the model to the forces of its contacts, taken from its own equations.
///
/// It knows no mechanics. The rates of the states are affine in the contact forces, so it opens the contacts, and takes
/// the exact derivatives of each gap's acceleration and each state's rate by each force. Each function solves the
/// equations of the whole model, and so serves any number of groups at once. It throws a `RunFailure` if they have no
/// solution.
class ContactResponse {
 public:
  using Vector = std::vector<double>;  ///< One number for each member of a group.
  /// The forces or the impulses of a group.
  struct Load {
    const ContactGroup* group;
    Vector x;
  };

  ContactResponse(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance);

  /// Brings the gaps, their rates and the forces up to date with the unknowns.
  void evaluate() { data_.evaluate(schedule_); }

  /// Opens the `candidates`, and returns the groups of those that the forces of the `seeds` (ascending) act on,
  /// directly or through others. The members keep their order and are left without force. The other candidates keep the
  /// force that they have.
  /// Cost: a few solutions of the equations, and one substitution for each member on the island that has the most.
  [[nodiscard]] std::vector<ContactGroup> open(std::span<const std::uint32_t> candidates,
                                               std::span<const std::uint32_t> seeds);
  /// The result of `find_islands` if these contacts were open. It leaves them as they are.
  [[nodiscard]] std::vector<std::uint32_t> islands_of(std::span<const std::uint32_t> contacts);
  /// Makes all candidates as they were before `open`.
  void restore();
  [[nodiscard]] bool has_friction() const { return has_friction_; }
  /// After contacts have opened or closed.
  void solve_anew();

  [[nodiscard]] Vector read(const ContactGroup& group, Slot Contact::* part) const;

  /// The limits of friction under these forces.
  std::vector<Vector> limits(std::span<const Load> forces);
  /// The limits of the friction impulses that go with these impulses. They are 0 unless a limit grows with a force in
  /// the group.
  std::vector<Vector> impulse_limits(std::span<const Load> impulses);
  /// The factor that turns these impulses into forces which outweigh all other loads; 0 if they have no effect.
  [[nodiscard]] static double pressing_factor(const Load& impulses);
  /// Makes the states jump. Returns by how much the members' rates then differ from what the matrix predicts.
  std::vector<Vector> apply_impulses(std::span<const Load> impulses);

 private:
  /// An effect this much smaller than its cause, or than all else that goes on, is rounding.
  static constexpr double rounding = 1e-12;
  /// Limits of friction have a corner where a contact's force is 0. So derivatives are taken where the contacts press
  /// this many times harder than all else that goes on.
  static constexpr double dominance = 10;

  /// The effect of a unit force on the candidate at this place.
  struct Effect {
    std::uint32_t place;
    double acceleration, limit;
  };
  struct Candidate {
    std::uint32_t index;
    double closed, direction, smoothing;  // as they were
    bool is_member = false;
    double own_acceleration = 0;
    std::vector<Effect> effects;
  };
  using Places = std::vector<std::uint32_t>;
  struct Island {
    Places candidates, members;
  };

  void solve();
  void set_forces(const Load& load, double scale);
  void release(std::span<const Load> loads);
  const std::vector<double>& respond_while_pressed(std::span<const Load> impulses);
  void open_candidates(std::span<const std::uint32_t> candidates, std::span<const std::uint32_t> seeds);
  void linearize();
  [[nodiscard]] bool cancels(Slot slot) const;
  [[nodiscard]] std::vector<Island> islands();
  void note_effects(std::uint32_t place, Island& island);
  void differentiate();
  void find_members();
  [[nodiscard]] std::vector<ContactGroup> gather_groups() const;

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
};

}  // namespace couplet::runtime

#pragma once

#include <functional>
#include <vector>

#include "runtime/contact/cone_complementarity.h"
#include "runtime/contact/contact_response.h"

namespace couplet::runtime {

/// Finds the impulses or the forces of a group that a `ContactResponse` has opened, and which members hold them.
///
/// Pivoting is exact and comes first. Friction in a plane, and what pivoting fails on, go to the solver for cones.
class GroupSolver {
 public:
  using Vector = ContactResponse::Vector;
  enum class Unknowns : std::uint8_t { impulses, forces };

  /// A row that depends on the others may be violated by `negligible`.
  GroupSolver(const Model& model, ContactResponse& response, const ContactGroup& group, Unknowns unknowns,
              double negligible);

  /// Calls `work(k)` to leave a solution in each of the solvers. The true limits of friction take a solution of the
  /// whole model. So if there are several solvers, they first extrapolate the limits from their slopes. One solution of
  /// the model then checks all, and only those that were wrong work again.
  static void solve_each(std::span<GroupSolver> solvers, const std::function<void(std::size_t)>& work);
  [[nodiscard]] static std::vector<ContactResponse::Load> loads_of(std::span<const GroupSolver> solvers);
  [[nodiscard]] const ContactGroup& group() const { return group_; }

  /// For the rows `delassus x + offsets`. Each friction may take its factor times its limit. False if there is no
  /// solution.
  bool solve(const Vector& offsets, const Vector& factors);
  [[nodiscard]] const Vector& x() const { return solution_.x; }
  /// Exactly 0 for a member that is held still.
  [[nodiscard]] double row_value(std::size_t k) const { return solution_.rows[k]; }
  /// The place of the member that shares its friction, or else its own.
  [[nodiscard]] std::size_t other_axis(std::size_t k) const { return rows_[k].other_axis; }

  /// Chooses the active members: a largest independent set of those that are held still. It takes one that `gives_way`
  /// only if it must. No other contact is left with a force.
  void choose_active(const std::vector<bool>& gives_way);
  [[nodiscard]] bool is_active(std::size_t k) const { return pivoting_.is_active(k); }

 private:
  [[nodiscard]] std::vector<Vector> true_limits(std::span<const ContactResponse::Load> loads);
  [[nodiscard]] Vector limits_by_slopes(const Vector& x) const;
  Vector limits_under(const Vector& x);
  [[nodiscard]] bool agree(const Vector& assumed, const Vector& found, const Vector& x) const;
  bool solve_by_pivoting();
  bool solve_cones();
  bool activate_loaded_contacts();
  [[nodiscard]] bool is_held(std::size_t k) const { return row_value(k) == 0 && row_value(other_axis(k)) == 0; }
  [[nodiscard]] double spare(std::size_t k) const;
  [[nodiscard]] bool sinks() const;
  bool unload_a_contact();
  bool keep_off_the_rims(bool has_given_way);
  void activate_friction(const std::vector<bool>& gives_way);

  ContactResponse& response_;
  const ContactGroup& group_;
  Unknowns unknowns_;
  double negligible_;
  Complementarity pivoting_;
  std::vector<ConeComplementarity::RowLaw> rows_;
  bool has_friction_ = false;
  bool is_planar_ = false;
  bool trusts_slopes_ = false;
  bool is_refuted_ = false;   ///< The slopes have proved wrong.
  bool has_pivoted_ = false;  ///< Pivoting has found the present solution, so its active rows are known.
  Vector offsets_, limits_;
  ContactSolution solution_;
};

}  // namespace couplet::runtime

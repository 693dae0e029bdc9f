#pragma once

#include <optional>
#include <vector>

#include "runtime/contact/cone_complementarity.h"
#include "runtime/contact/contact_response.h"

namespace couplet::runtime {

/// Finds the impulses or the forces of the group that a `ContactResponse` has opened, and which members hold them.
///
/// Pivoting is exact and comes first. Friction in a plane, and what pivoting fails on, go to the solver for cones.
class GroupSolver {
 public:
  using Vector = ContactResponse::Vector;
  enum class Unknowns : std::uint8_t { impulses, forces };

  /// A row that nothing can mend may be off by `negligible`.
  GroupSolver(const Model& model, ContactResponse& response, Unknowns unknowns, double negligible);

  /// For the rows `delassus x + offsets`. Each friction may take its factor times its limit. False if there is no
  /// solution.
  bool solve(const Vector& offsets, const Vector& factors);
  [[nodiscard]] const Vector& x() const { return solution_.x; }
  /// Exactly 0 for a member that is held still.
  [[nodiscard]] double row_value(std::size_t k) const { return solution_.rows[k]; }
  /// The place of the member that shares its friction, or else its own.
  [[nodiscard]] std::size_t other_axis(std::size_t k) const { return rows_[k].other_axis; }

  /// Chooses as many of the members that are held still as are independent, but none that `gives_way` unless it must.
  /// These are the active ones, and no other contact is left with a force.
  void choose_active(const std::vector<bool>& gives_way);
  [[nodiscard]] bool is_active(std::size_t k) const { return pivoting_.is_active(k); }

 private:
  Vector limits_under(const Vector& x);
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
  Unknowns unknowns_;
  double negligible_;
  Complementarity pivoting_;
  std::vector<ConeComplementarity::Row> rows_;
  bool is_planar_ = false;
  bool has_pivoted_ = false;  ///< For the present solution, so that its active rows are known.
  Vector offsets_, limits_;
  ContactSolution solution_;
};

}  // namespace couplet::runtime

#pragma once

#include <array>
#include <string_view>

#include "compiler/build/events.h"

namespace couplet::build {

/// Lowers `contact`, `friction` and `planar_friction` to an equation and some discrete values each; see `Contact`.
class Contacts {
 public:
  static constexpr std::size_t most_arguments = 6;
  /// In the order of a `Signature`. Arrays make one contact for each element.
  using Arguments = std::array<Operand, most_arguments>;

  struct Signature {
    std::string_view name;
    std::array<std::string_view, most_arguments> arguments;
    std::size_t required;
    std::size_t inputs;  ///< The arguments after this many are variables that the relation defines.
    bool is_planar;      ///< Its arrays are vectors with two axes, which share all else.
  };
  static constexpr Signature contact_signature{
      "contact", {"gap", "force", "restitution", "impact", "closed", "impulse"}, 2, 3, false};
  static constexpr Signature friction_signature{
      "friction", {"speed", "force", "limit", "peak", "stuck", "impulse"}, 3, 4, false};
  static constexpr Signature planar_signature{
      "planar_friction", {"velocity", "force", "limit", "peak", "stuck", "impulse"}, 3, 4, true};

  Contacts(FlatModel& model, Reporter& report, Algebra& algebra, Parameters& parameters, Events& events)
      : model_(model),
        report_(report),
        algebra_(algebra),
        parameters_(parameters),
        events_(events),
        graph_(model.graph) {}

  void add_contact(const Arguments& given, const Origin& origin);
  void add_friction(const Arguments& given, const Origin& origin);
  void add_planar_friction(const Arguments& given, const Origin& origin);

  /// After the parameters have their values: reports a restitution, a limit or a peak that is out of range.
  void finish();

 private:
  class Call;

  Contact open_contact(const Call& call);
  void close_contact(Contact contact, ExprId if_closed, ExprId if_open);
  Contact open_friction(const Call& call);
  void close_friction(const Contact& contact, ExprId direction);
  void define_stuck(const Call& call, const Contact& contact);
  void define_flag(const Call& call, std::size_t argument, ExprId value);
  void define_impulse(const Call& call, const Contact& contact);

  FlatModel& model_;
  Reporter& report_;
  Algebra& algebra_;
  Parameters& parameters_;
  Events& events_;
  ExprGraph& graph_;
};

}  // namespace couplet::build

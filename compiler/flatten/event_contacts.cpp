// The part of `Events` that lowers `contact`, `friction` and `planar_friction`.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/flatten/context.h"
#include "compiler/support/suggest.h"

namespace couplet::flattening {
namespace {

constexpr std::size_t most_arguments = 6;
// Places among the arguments.
constexpr std::size_t stuck_place = 4;
constexpr std::size_t impulse_place = 5;

struct Form {
  std::string_view name;
  std::array<std::string_view, most_arguments> arguments;
  std::size_t required;
  std::size_t numbers;  ///< The arguments after these are variables that it defines.
  std::string_view needs;
  std::string_view usage;
  bool is_planar = false;  ///< Its arrays are vectors with two axes, which share all else.
};

constexpr Form contact_form{"contact",
                            {"gap", "force", "restitution", "impact", "closed", "impulse"},
                            2,
                            3,
                            "a gap and a force",
                            "write `contact(gap, force, restitution = e)`"};
constexpr Form friction_form{"friction",
                             {"speed", "force", "limit", "peak", "stuck", "impulse"},
                             3,
                             4,
                             "a speed, a force and a limit",
                             "write `friction(speed, force, limit)`"};
constexpr Form planar_form{"planar_friction",
                           {"velocity", "force", "limit", "peak", "stuck", "impulse"},
                           3,
                           4,
                           "a velocity, a force and a limit",
                           "write `planar_friction([vx, vy], [fx, fy], limit)`",
                           true};

}  // namespace

/// The arguments of one call, element by element.
class Events::ContactCall {
 public:
  ContactCall(Context& context, const Form& form, const syntax::Call& call, SourceSpan span, const Scope& scope)
      : context_(context), form_(form), origin_{span, scope.instance->name} {
    match(call);
    for (std::size_t at = 0; at < most_arguments; ++at) {
      if (!has(at)) continue;
      operands_[at] = context.evaluator.evaluate(*written_[at], scope);
      if (form.is_planar) {
        check_planar_shape(at);
        continue;
      }
      const bool may_be_shared = at >= 2 && at < form.numbers;
      if (operands_[at].shape() == operands_[0].shape() || (may_be_shared && operands_[at].is_scalar())) continue;
      context.algebra.mismatch(
          operands_[at], fmt::format("{} like the {}", operands_[0].shape().text(), form.arguments[0]), span_of(at));
    }
  }

  template <class Visit>
  void for_each_element(Visit visit) {
    context_.algebra.map(operands_, origin_.span, [&](std::span<const Value> scalars) {
      scalars_ = scalars;
      visit();
      return Value{};
    });
  }

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] bool has(std::size_t at) const { return written_[at] != nullptr; }
  [[nodiscard]] SourceSpan span_of(std::size_t at) const { return written_[at]->span; }
  [[nodiscard]] const Value& value(std::size_t at) const { return scalars_[at]; }
  [[nodiscard]] std::string role(std::size_t at) const {
    return fmt::format("the {} of a `{}`", form_.arguments[at], form_.name);
  }
  [[nodiscard]] ExprId number(std::size_t at, ExprId fallback = ExprGraph::zero) const {
    return has(at) ? context_.algebra.numeric(value(at), span_of(at)) : fallback;
  }
  [[nodiscard]] ExprId varying(std::size_t at) const {
    const ExprId id = number(at);
    if (context_.model.graph[id].has_variable) return id;
    context_.report.fail(
        "not-a-variable", span_of(at),
        fmt::format("{} must depend on a variable, and {} does not", role(at), context_.report.quote(span_of(at))));
  }

 private:
  void check_planar_shape(std::size_t at) const {
    const Value& operand = operands_[at];
    if (at < 2 || at == impulse_place) {
      if (operand.shape() != Shape::vector(2)) context_.algebra.mismatch(operand, Shape::vector(2).text(), span_of(at));
    } else if (!operand.is_scalar()) {
      context_.algebra.mismatch(operand, "a scalar", span_of(at));
    }
  }

  void match(const syntax::Call& call) {
    std::size_t next = 0;
    for (const syntax::Argument& argument : call.arguments) {
      const auto* named = std::ranges::find(form_.arguments, argument.name.text);
      if (argument.name.present() && named == form_.arguments.end()) {
        context_.report.fail("wrong-arguments", argument.name.span,
                             fmt::format("`{}` takes no argument called `{}`", form_.name, argument.name.text),
                             did_you_mean(argument.name.text, form_.arguments));
      }
      const std::size_t at = argument.name.present() ? named - form_.arguments.begin() : next++;
      if (at >= most_arguments || has(at)) {
        context_.report.fail("wrong-arguments", argument.value->span,
                             fmt::format("`{}` has too many arguments", form_.name), std::string(form_.usage));
      }
      written_[at] = argument.value;
    }
    if (std::ranges::count(std::span(written_).first(form_.required), nullptr) == 0) return;
    context_.report.fail("wrong-arguments", origin_.span, fmt::format("`{}` needs {}", form_.name, form_.needs),
                         std::string(form_.usage));
  }

  Context& context_;
  const Form& form_;
  Origin origin_;
  std::array<const syntax::Expr*, most_arguments> written_{};
  std::array<Value, most_arguments> operands_{};
  std::span<const Value> scalars_;
};

Contact Events::open_contact(const ContactCall& call) {
  Contact contact{.gap = call.varying(0), .force = call.varying(1), .origin = call.origin()};
  for (HeldId* id : {&contact.closed, &contact.applied, &contact.baumgarte, &contact.direction, &contact.smoothing,
                     &contact.low, &contact.high, &contact.impact, &contact.impulse, &contact.stuck}) {
    *id = graph_[add_held(Held::Kind::contact, contact.origin)].held();
  }
  return contact;
}

void Events::close_contact(Contact contact, ExprId if_closed, ExprId if_open) {
  contact.equation = static_cast<EqId>(context_.model.equations.size());
  context_.add_equation(
      {ExprGraph::zero, graph_.select(graph_.held(contact.closed), if_closed, if_open), contact.origin});
  context_.model.contacts.push_back(contact);
}

void Events::define_flag(const ContactCall& call, std::size_t argument, ExprId value) {
  if (!call.has(argument)) return;
  context_.algebra.require_boolean(call.value(argument), call.span_of(argument));
  const ExprId flag = context_.algebra.expr(call.value(argument));
  target_variable(flag, call.span_of(argument), call.role(argument));
  context_.add_equation({flag, value, call.origin()});
}

void Events::define_impulse(const ContactCall& call, const Contact& contact) {
  if (!call.has(impulse_place)) return;
  const ExprId variable = call.number(impulse_place);
  target_variable(variable, call.span_of(impulse_place), call.role(impulse_place));
  context_.add_equation({variable, graph_.held(contact.impulse), call.origin()});
}

void Events::add_contact(const syntax::Call& call, SourceSpan span, const Scope& scope) {
  ContactCall arguments(context_, contact_form, call, span, scope);
  arguments.for_each_element([&] {
    Contact contact = open_contact(arguments);
    contact.restitution = no_event(arguments.number(2));
    const ExprId rate = graph_.time_derivative(contact.gap);
    const ExprId baumgarte = graph_.held(contact.baumgarte);
    const ExprId damping = graph_.multiply(graph_.multiply(graph_.constant(2), baumgarte), rate);
    const ExprId stiffness = graph_.multiply(graph_.multiply(baumgarte, baumgarte), contact.gap);
    const ExprId if_closed = graph_.add(graph_.add(graph_.time_derivative(rate), damping), stiffness);
    close_contact(contact, if_closed, graph_.subtract(contact.force, graph_.held(contact.applied)));
    define_flag(arguments, 3, graph_.held(contact.impact));
    define_flag(arguments, 4, graph_.held(contact.closed));
    define_impulse(arguments, contact);
  });
}

Contact Events::open_friction(const ContactCall& call) {
  // What is invariant gets an error instead, once its value is known.
  const auto at_least = [&](ExprId least, ExprId id) {
    return graph_[id].invariant() ? id : graph_.apply(Op::max, id, least);
  };
  Contact contact = open_contact(call);
  contact.is_friction = true;
  contact.limit = at_least(ExprGraph::zero, call.number(2));
  contact.peak = at_least(ExprGraph::one, call.number(3, ExprGraph::one));
  define_impulse(call, contact);
  return contact;
}

void Events::close_friction(const Contact& contact, ExprId direction) {
  const ExprId sliding = graph_.multiply(direction, contact.limit);
  const ExprId if_open = graph_.add(graph_.subtract(contact.force, sliding), graph_.held(contact.applied));
  close_contact(contact, graph_.time_derivative(contact.gap), if_open);
}

void Events::define_stuck(const ContactCall& call, const Contact& contact) {
  const ExprId grips = graph_.apply(Op::less, ExprGraph::zero, contact.limit);
  define_flag(call, stuck_place, graph_.apply(Op::logical_and, graph_.held(contact.stuck), grips));
}

void Events::add_friction(const syntax::Call& call, SourceSpan span, const Scope& scope) {
  ContactCall arguments(context_, friction_form, call, span, scope);
  arguments.for_each_element([&] {
    const Contact contact = open_friction(arguments);
    close_friction(contact, graph_.held(contact.direction));
    define_stuck(arguments, contact);
  });
}

// The velocity has no direction where sliding begins and ends. So the force follows the velocity with its part along
// the held direction made positive, and longer by `smoothing`. That part is watched, and the held direction is renewed
// before it turns negative: what lies beyond only lets the integrator step across the stop.
void Events::add_planar_friction(const syntax::Call& call, SourceSpan span, const Scope& scope) {
  ContactCall arguments(context_, planar_form, call, span, scope);
  std::vector<Contact> axes;
  arguments.for_each_element([&] {
    axes.push_back(open_friction(arguments));
    axes.back().other_axis = axes.size() == 1 ? 1 : -1;
    if (axes.size() == 1) define_stuck(arguments, axes[0]);
  });
  const auto sum = [&](auto term) { return graph_.add(term(axes[0]), term(axes[1])); };
  const ExprId smoothing = graph_.held(axes[0].smoothing);
  const ExprId along = sum([&](const Contact& axis) { return graph_.multiply(graph_.held(axis.direction), axis.gap); });
  const ExprId shift = graph_.add(graph_.subtract(graph_.apply(Op::abs, along), along), smoothing);
  const auto shifted = [&](const Contact& axis) {
    return graph_.add(axis.gap, graph_.multiply(shift, graph_.held(axis.direction)));
  };
  const ExprId squared = sum([&](const Contact& axis) { return graph_.multiply(shifted(axis), shifted(axis)); });
  const ExprId length = graph_.apply(Op::sqrt, graph_.select(smoothing, squared, ExprGraph::one));
  for (const Contact& axis : axes) {
    close_friction(axis, graph_.select(smoothing, graph_.divide(shifted(axis), length), graph_.held(axis.direction)));
  }
}

void Events::check_contacts() {
  for (const Contact& contact : context_.model.contacts) {
    if (contact.other_axis < 0) continue;
    const auto check = [&](ExprId id, double least, double most, std::string_view code, std::string_view what) {
      if (!graph_[id].invariant()) return;
      const double value = context_.parameters.value_of(id);
      if (!(value < least || value > most)) return;
      const std::string owner = context_.model.names.text(contact.origin.instance);
      const std::string range =
          most < HUGE_VAL ? fmt::format("from {} to {}", least, most) : fmt::format("at least {}", least);
      context_.report.error(code, contact.origin.span,
                            fmt::format("the {}{} must be {}, but is {}", what,
                                        owner.empty() ? "" : fmt::format(" in `{}`", owner), range, value));
    };
    check(contact.restitution, 0, 1, "bad-restitution", "restitution of this contact");
    check(contact.limit, 0, HUGE_VAL, "bad-friction", "limit of this friction");
    check(contact.peak, 1, HUGE_VAL, "bad-friction", "peak of this friction");
  }
}

}  // namespace couplet::flattening

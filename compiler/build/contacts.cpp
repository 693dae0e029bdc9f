#include "compiler/build/contacts.h"

#include <fmt/core.h>

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "compiler/build/equations.h"

namespace couplet::build {
namespace {

// Places among the arguments.
constexpr std::size_t impact_place = 3;
constexpr std::size_t closed_place = 4;
constexpr std::size_t stuck_place = 4;
constexpr std::size_t impulse_place = 5;

}  // namespace

/// The arguments of one call, element by element.
class Contacts::Call {
 public:
  Call(const Contacts& owner, const Signature& signature, const Arguments& given, const Origin& origin)
      : report_(owner.report_),
        algebra_(owner.algebra_),
        graph_(owner.graph_),
        signature_(signature),
        given_(given),
        origin_(origin) {
    for (std::size_t at = 0; at < most_arguments; ++at) {
      if (!has(at)) continue;
      operands_[at] = given[at].value;
      if (signature.is_planar) {
        check_planar_shape(at);
        continue;
      }
      const bool may_be_shared = at >= 2 && at < signature.inputs;
      if (operands_[at].shape() == operands_[0].shape() || (may_be_shared && operands_[at].is_scalar())) continue;
      algebra_.mismatch(operands_[at],
                        fmt::format("{} like the {}", operands_[0].shape().text(), signature.arguments[0]),
                        span_of(at));
    }
  }

  template <class Visit>
  void for_each_element(Visit visit) {
    algebra_.map(operands_, origin_.span, [&](std::span<const Value> scalars) {
      scalars_ = scalars;
      visit();
      return Value{};
    });
  }

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] bool has(std::size_t at) const { return given_[at].value.kind != Kind::absent; }
  [[nodiscard]] SourceSpan span_of(std::size_t at) const { return given_[at].span; }
  [[nodiscard]] const Value& value(std::size_t at) const { return scalars_[at]; }
  [[nodiscard]] std::string role(std::size_t at) const {
    return fmt::format("the {} of a `{}`", signature_.arguments[at], signature_.name);
  }
  [[nodiscard]] ExprId number(std::size_t at, ExprId fallback = ExprGraph::zero) const {
    return has(at) ? algebra_.numeric(value(at), span_of(at)) : fallback;
  }
  [[nodiscard]] ExprId varying(std::size_t at) const {
    const ExprId id = number(at);
    if (graph_[id].has_variable) return id;
    report_.fail("not-a-variable", span_of(at),
                 fmt::format("{} must depend on a variable, and {} does not", role(at), report_.quote(span_of(at))));
  }

 private:
  void check_planar_shape(std::size_t at) const {
    const Value& operand = operands_[at];
    if (at < 2 || at == impulse_place) {
      if (operand.shape() != Shape::vector(2)) algebra_.mismatch(operand, Shape::vector(2).text(), span_of(at));
    } else if (!operand.is_scalar()) {
      algebra_.mismatch(operand, "a scalar", span_of(at));
    }
  }

  Reporter& report_;
  Algebra& algebra_;
  const ExprGraph& graph_;
  const Signature& signature_;
  const Arguments& given_;
  Origin origin_;

  std::array<Value, most_arguments> operands_{};
  std::span<const Value> scalars_;
};

Contact Contacts::open_contact(const Call& call) {
  Contact contact{.gap = call.varying(0), .force = call.varying(1), .origin = call.origin()};
  for (DiscreteId* id : {&contact.closed, &contact.applied, &contact.baumgarte, &contact.direction, &contact.smoothing,
                         &contact.low, &contact.high, &contact.impact, &contact.impulse, &contact.stuck}) {
    *id = graph_[events_.add_discrete(Discrete::Kind::contact, contact.origin)].discrete();
  }
  return contact;
}

void Contacts::close_contact(Contact contact, ExprId if_closed, ExprId if_open) {
  contact.equation = static_cast<EqId>(model_.equations.size());
  add_equation(model_, report_,
               {ExprGraph::zero, graph_.select(graph_.discrete(contact.closed), if_closed, if_open), contact.origin});
  model_.contacts.push_back(contact);
}

void Contacts::define_flag(const Call& call, std::size_t argument, ExprId value) {
  if (!call.has(argument)) return;
  algebra_.require_boolean(call.value(argument), call.span_of(argument));
  const ExprId flag = algebra_.expr(call.value(argument));
  events_.target_variable(flag, call.span_of(argument), call.role(argument));
  add_equation(model_, report_, {flag, value, call.origin()});
}

void Contacts::define_impulse(const Call& call, const Contact& contact) {
  if (!call.has(impulse_place)) return;
  const ExprId variable = call.number(impulse_place);
  events_.target_variable(variable, call.span_of(impulse_place), call.role(impulse_place));
  add_equation(model_, report_, {variable, graph_.discrete(contact.impulse), call.origin()});
}

void Contacts::add_contact(const Arguments& given, const Origin& origin) {
  Call arguments(*this, contact_signature, given, origin);
  arguments.for_each_element([&] {
    Contact contact = open_contact(arguments);
    contact.restitution = events_.no_event(arguments.number(2));
    const ExprId rate = graph_.time_derivative(contact.gap);
    const ExprId baumgarte = graph_.discrete(contact.baumgarte);
    const ExprId damping = graph_.multiply(graph_.multiply(graph_.constant(2), baumgarte), rate);
    const ExprId stiffness = graph_.multiply(graph_.multiply(baumgarte, baumgarte), contact.gap);
    const ExprId if_closed = graph_.add(graph_.add(graph_.time_derivative(rate), damping), stiffness);
    close_contact(contact, if_closed, graph_.subtract(contact.force, graph_.discrete(contact.applied)));
    define_flag(arguments, impact_place, graph_.discrete(contact.impact));
    define_flag(arguments, closed_place, graph_.discrete(contact.closed));
    define_impulse(arguments, contact);
  });
}

Contact Contacts::open_friction(const Call& call) {
  // A parameter expression is not clamped: `finish` reports one that is out of range.
  const auto at_least = [&](ExprId least, ExprId id) {
    return graph_[id].is_parameter_expression() ? id : graph_.apply(Op::max, id, least);
  };
  Contact contact = open_contact(call);
  contact.is_friction = true;
  contact.limit = at_least(ExprGraph::zero, call.number(2));
  contact.peak = at_least(ExprGraph::one, call.number(3, ExprGraph::one));
  define_impulse(call, contact);
  return contact;
}

void Contacts::close_friction(const Contact& contact, ExprId direction) {
  const ExprId sliding = graph_.multiply(direction, contact.limit);
  const ExprId if_open = graph_.add(graph_.subtract(contact.force, sliding), graph_.discrete(contact.applied));
  close_contact(contact, graph_.time_derivative(contact.gap), if_open);
}

void Contacts::define_stuck(const Call& call, const Contact& contact) {
  const ExprId grips = graph_.apply(Op::less, ExprGraph::zero, contact.limit);
  define_flag(call, stuck_place, graph_.apply(Op::logical_and, graph_.discrete(contact.stuck), grips));
}

void Contacts::add_friction(const Arguments& given, const Origin& origin) {
  Call arguments(*this, friction_signature, given, origin);
  arguments.for_each_element([&] {
    const Contact contact = open_friction(arguments);
    close_friction(contact, graph_.discrete(contact.direction));
    define_stuck(arguments, contact);
  });
}

// The velocity has no direction where sliding begins and ends, so the solver keeps one in the discrete `direction`.
// The force follows the velocity, with its component along `direction` made positive and longer by `smoothing`. That
// component is a zero crossing, at which `direction` is renewed; the formula beyond only lets a step cross the stop.
void Contacts::add_planar_friction(const Arguments& given, const Origin& origin) {
  Call arguments(*this, planar_signature, given, origin);
  std::vector<Contact> axes;
  arguments.for_each_element([&] {
    axes.push_back(open_friction(arguments));
    axes.back().other_axis = axes.size() == 1 ? 1 : -1;
    if (axes.size() == 1) define_stuck(arguments, axes[0]);
  });
  const auto sum = [&](auto term) { return graph_.add(term(axes[0]), term(axes[1])); };
  const ExprId smoothing = graph_.discrete(axes[0].smoothing);
  const ExprId along =
      sum([&](const Contact& axis) { return graph_.multiply(graph_.discrete(axis.direction), axis.gap); });
  const ExprId shift = graph_.add(graph_.subtract(graph_.apply(Op::abs, along), along), smoothing);
  const auto shifted = [&](const Contact& axis) {
    return graph_.add(axis.gap, graph_.multiply(shift, graph_.discrete(axis.direction)));
  };
  const ExprId squared = sum([&](const Contact& axis) { return graph_.multiply(shifted(axis), shifted(axis)); });
  const ExprId length = graph_.apply(Op::sqrt, graph_.select(smoothing, squared, ExprGraph::one));
  for (const Contact& axis : axes) {
    close_friction(axis,
                   graph_.select(smoothing, graph_.divide(shifted(axis), length), graph_.discrete(axis.direction)));
  }
}

void Contacts::finish() {
  for (const Contact& contact : model_.contacts) {
    if (contact.other_axis < 0) continue;
    const auto check = [&](ExprId id, double least, double most, std::string_view code, std::string_view what) {
      if (!graph_[id].is_parameter_expression()) return;
      const double value = parameters_.value_of(id);
      model_.checked_orders.push_back({graph_.constant(least), id});
      if (most < HUGE_VAL) model_.checked_orders.push_back({id, graph_.constant(most)});
      if (!(value < least || value > most)) return;
      const std::string owner = model_.names.text(contact.origin.instance);
      const std::string range =
          most < HUGE_VAL ? fmt::format("from {} to {}", least, most) : fmt::format("at least {}", least);
      report_.error(code, contact.origin.span,
                    fmt::format("the {}{} must be {}, but is {}", what,
                                owner.empty() ? "" : fmt::format(" in `{}`", owner), range, value));
    };
    check(contact.restitution, 0, 1, "bad-restitution", "restitution of this contact");
    check(contact.limit, 0, HUGE_VAL, "bad-friction", "limit of this friction");
    check(contact.peak, 1, HUGE_VAL, "bad-friction", "peak of this friction");
  }
}

}  // namespace couplet::build

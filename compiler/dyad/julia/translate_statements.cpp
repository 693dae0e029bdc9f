// The part of `Translator` for statements.

#include <fmt/core.h>

#include "compiler/dyad/julia/base.h"
#include "compiler/dyad/julia/translator.h"
#include "compiler/support/temporarily.h"

namespace couplet::julia {
namespace {

bool is_short_circuit(const Form& form) { return form.head == Head::chain && is_among(form[1].text, {"&&", "||"}); }

}  // namespace

syntax::List<syntax::Statement> Translator::block(const Form& form, Sink sink) {
  Statements all;
  statement(form, sink, all);
  return keep(all);
}

void Translator::statement(const Form& form, Sink sink, Statements& out) {
  try {
    unguarded_statement(form, sink, out);
  } catch (const Refusal& refusal) {
    deliver(operation({.kind = Operation::Kind::refusal, .refusal = refusal}, {}, form.span), sink, out);
  }
}

/// Whether it is a call of `error` or `throw`.
bool Translator::is_failure(const Form& form) {
  return form.is(Head::call, "") && form.parts.size() > 1 && is_among(form[0].text, {"error", "throw"}) &&
         find(form[0].text) == nullptr && global(form[0]).binding == nullptr;
}

bool Translator::needs_statements(const Form& form) {
  const auto has_any = [&] {
    return std::ranges::any_of(form.parts, [&](const Form& part) { return needs_statements(part); });
  };
  switch (form.head) {
    case Head::assignment:
    case Head::for_:
    case Head::while_:
    case Head::let:
    case Head::jump:
    case Head::declaration: return true;
    case Head::function: return heading_of(form).head == Head::call;
    case Head::block: return form.parts.size() != 1 || has_any();
    case Head::if_: return has_any();
    case Head::macro: return form.text == "@assert" || has_any();
    default: return is_failure(form) || (is_short_circuit(form) && has_any());
  }
}

void Translator::unguarded_statement(const Form& form, Sink sink, Statements& out) {
  const SourceSpan span = form.span;
  const bool is_log =
      (form.head == Head::macro && is_among(form.text, {"@info", "@warn", "@debug"})) ||
      (form.head == Head::call && is_among(form[0].text, {"print", "println"}) && !global(form[0]).is_known());
  if (form.head == Head::if_ && (sink.discards() || needs_statements(form))) {
    choice(form, sink, out);
  } else if (is_short_circuit(form) && (sink.discards() || needs_statements(form))) {
    short_circuit(form, sink, out);
  } else if (form.head == Head::block && !form.parts.empty()) {
    for (const Form& part : form.parts) statement(part, &part == &form.parts.back() ? sink : Sink{}, out);
  } else if (!is_log && !needs_statements(form)) {
    deliver(expression(form), sink, out);
  } else if (form.head == Head::assignment) {
    assignment(form, sink, out);
  } else if (form.head == Head::function) {
    const Form& name = heading_of(form)[0];
    const Expr* place = target(name);
    if (find(name.text)->assignments > 1) throw Refusal{span, "an inner function with several methods"};
    deliver(closure(form, false), {.target = place}, out);
    deliver(place, sink, out);
  } else if (form.head == Head::declaration && form[0].head == Head::assignment) {
    statement(form[0], sink, out);
  } else if (form.head == Head::let) {
    const Scope scope(*this);
    for (const Form& binding : form[0].parts) {
      const Form& name = binding.is(Head::assignment, "=") ? binding[0] : binding;
      if (&name == &binding || name.head != Head::name) throw Refusal{binding.span, "this kind of `let`"};
      const Expr* value = temporary(binding[1], out);
      declare(name.text, name.span).assignments = 1;
      deliver(value, {.target = target(name)}, out);
    }
    declare_locals(form[1]);
    statement(form[1], sink, out);
  } else if (form.is(Head::jump, "return")) {
    if (form.parts.empty()) deliver(base("{nothing}", {}, span), {.is_result = true}, out);
    for (const Form& value : form.parts) statement(value, {.is_result = true}, out);
  } else if (form.head == Head::jump) {
    if (loops_ == 0) throw Refusal{span, fmt::format("`{}` outside a loop", form.text)};
    out.push_back({span, form.text == "break" ? syntax::Jump::break_ : syntax::Jump::continue_});
  } else if (is_failure(form)) {
    // The text of `throw(ArgumentError("text"))` is its last argument.
    const bool is_wrapped = form[0].text == "throw" && form[1].head == Head::call;
    check(nullptr, is_wrapped ? form[1].parts.back() : form[1], span, out);
  } else if (form.is(Head::macro, "@.") && form.parts.size() == 1 && form[0].head == Head::assignment) {
    const Temporarily dotted(adds_dots_, true);
    assignment(form[0], sink, out);
  } else {
    if (form.head == Head::for_ && form[0].parts.size() == 1 && form[0][0][1].head != Head::range) {
      loop_over_collections(form, out);
    } else if (form.head == Head::for_ || form.head == Head::while_) {
      loop(form, out);
    } else if (form.is(Head::macro, "@assert") && !form.parts.empty()) {
      check(expression(form[0]), form.parts.back(), span, out);
    } else if (form.head == Head::macro && !is_log) {
      throw Refusal{span, fmt::format("the macro `{}`", form.text)};
    } else if (form.head == Head::declaration && form[0].head == Head::typed) {
      require_full_precision(form[0][1]);
      if (Variable* variable = form[0][0].head == Head::name ? find(form[0][0].text) : nullptr)
        variable->type = converts_arrays(form[0][1]) ? &form[0][1] : nullptr;
    }
    if (!sink.discards()) deliver(base("{nothing}", {}, span), sink, out);
  }
}

void Translator::deliver(const Expr* value, Sink sink, Statements& out) {
  if (sink.is_result) {
    out.push_back({value->span, syntax::Return{value}});
  } else if (sink.target != nullptr) {
    out.push_back({value->span, syntax::Assignment{.target = sink.target, .value = value}});
  } else if (value->as<syntax::Reference>() == nullptr) {
    const Expr* call = value->as<syntax::Call>() != nullptr ? value : base("identity", {value}, value->span);
    out.push_back({value->span, syntax::CallStatement{*call->as<syntax::Call>()}});
  }
}

const syntax::Expr* Translator::new_local(SourceSpan span) {
  const Variable& variable = declare("", span);
  locals_.insert(variable.name.symbol);
  return read(variable, span);
}

/// A new local that holds the value.
const syntax::Expr* Translator::temporary(const Form& value, Statements& out) {
  const Expr* place = new_local(value.span);
  statement(value, {.target = place}, out);
  return place;
}

const syntax::Expr* Translator::target(const Form& name) {
  const Variable* variable = name.head == Head::name ? find(name.text) : nullptr;
  if (variable == nullptr)
    throw Refusal{name.span, name.head == Head::field ? "an assignment to a field" : "this assignment"};
  if (variable->alias != nullptr) {
    throw Refusal{name.span, fmt::format("an assignment to `{}`, which is captured or is part of a tuple", name.text)};
  }
  locals_.insert(variable->name.symbol);
  return read(*variable, name.span);
}

/// The same place, with all that a call gives to it in temporaries. An update reads its place, and then assigns it.
Form Translator::stable_place(const Form& place, Statements& out) {
  const auto held = [&](const Form& part) {
    const Expr* value = temporary(part, out);
    Form name{Head::name, part.span, fmt::format("#{}", locals_.size())};
    declare(name.text, part.span).alias = value;
    return name;
  };
  if (place.head != Head::index) return held(place);
  Form stable{Head::index, place.span, "", {held(place[0])}};
  for (std::size_t at = 1; at < place.parts.size(); ++at) {
    const Temporarily inside(subscript_, {expression(stable[0]), place.parts.size() > 2 ? at : 0});
    stable.parts.push_back(place[at].is(Head::name, ":") ? place[at] : held(place[at]));
  }
  return stable;
}

/// Whether no other name can have the array that it gives.
bool Translator::is_new_array(const Form& form) {
  if (form.head != Head::call) {
    return form.head == Head::vector || form.head == Head::rows || form.head == Head::generator ||
           form.head == Head::range || form.head == Head::prefixed || (form.head == Head::chain && !has_call(form));
  }
  const BaseFunction* function = global(form[0]).base;
  return form.text == "." ||
         (function != nullptr && is_among(function->name, {"zeros", "ones", "fill", "similar", "copy", "deepcopy",
                                                           "collect", "map", "vcat", "hcat", "cumsum", "reverse"}));
}

void Translator::assignment(const Form& form, Sink sink, Statements& out) {
  const bool broadcasts = adds_dots_ || form.text.starts_with('.');
  const std::string op = form.text.substr(0, form.text.size() - 1);
  const bool updates = !op.empty() && op != ".";
  const Form& written = form[0].head == Head::typed ? form[0][0] : form[0];
  if (form[0].head == Head::typed) {
    require_full_precision(form[0][1]);
    if (Variable* variable = written.head == Head::name ? find(written.text) : nullptr)
      variable->type = converts_arrays(form[0][1]) ? &form[0][1] : nullptr;
  }
  const std::optional<Form> stable =
      (updates || broadcasts) && has_call(written) ? std::optional(stable_place(written, out)) : std::nullopt;
  const Form& place = stable ? *stable : written;
  bool is_whole = is_integer(form[1]);
  const Expr* value = nullptr;
  if (updates) {
    is_whole = is_whole && op != "/" && is_integer(place);
    const bool has_statements = needs_statements(form[1]);
    const Expr* old = has_statements ? temporary(place, out) : expression(place);
    value = binary({Head::name, form.span, op}, old, has_statements ? temporary(form[1], out) : expression(form[1]));
    if (is_whole) value = base("{integer}", {value}, form.span);
    assign(place, value, broadcasts, out);
  } else if (place.head == Head::name && !broadcasts) {
    statement(form[1], {.target = target(place)}, out);
    if (const Form* type = find(place.text)->type) {
      const auto kind = is_new_array(form[1]) ? Operation::Kind::labelling : Operation::Kind::conversion;
      deliver(operation({.kind = kind, .type = type}, {expression(place)}, form.span), {.target = target(place)}, out);
    }
  } else {
    const bool is_used_once = place.head != Head::tuple && sink.discards() && !needs_statements(form[1]);
    value = is_used_once ? expression(form[1]) : temporary(form[1], out);
    assign(place, value, broadcasts, out);
  }
  if (Variable* variable = place.head == Head::name ? find(place.text) : nullptr) {
    variable->is_integer = variable->is_integer.value_or(true) && is_whole && form[0].head == Head::name;
  }
  if (!sink.discards()) deliver(value == nullptr || updates || broadcasts ? expression(place) : value, sink, out);
}

void Translator::assign(const Form& place, const Expr* value, bool broadcasts, Statements& out) {
  const SourceSpan span = place.span;
  if (place.head == Head::index) {
    const Variable* local = place[0].head == Head::name ? find(place[0].text) : nullptr;
    const Expr* array =
        local != nullptr && local->alias == nullptr ? read(*local, place[0].span) : temporary(place[0], out);
    Exprs places = subscripts(place, array);
    for (const Expr*& subscript : places) subscript = base("{positions}", {subscript}, subscript->span);
    const syntax::List<const Expr*> brackets = keep(places);
    const syntax::Reference::Part part{array->as<syntax::Reference>()->parts[0].name, {into_.arena.make(brackets), 1}};
    const Expr* elements = make(span, syntax::Reference{{into_.arena.make(part), 1}});
    deliver(broadcasts ? base("{spread}", {elements, value}, span) : value, {.target = elements}, out);
  } else if (broadcasts) {
    deliver(base("{overwrite}", {expression(place), value}, span), {}, out);
  } else if (place.head == Head::tuple) {
    for (std::size_t at = 0; at < place.parts.size(); ++at) {
      if (place[at].head != Head::keywords) {
        assign(place[at], base("getindex", {value, number(static_cast<double>(at + 1), span)}, span), false, out);
        continue;
      }
      for (const Form& name : place[at].parts)
        assign(name, base("getfield", {value, text(name.text, span)}, span), false, out);
    }
  } else if (!place.is(Head::name, "_")) {
    const Expr* name = target(place);
    const Form* type = find(place.text)->type;
    deliver(type != nullptr ? operation({.kind = Operation::Kind::conversion, .type = type}, {value}, span) : value,
            {.target = name}, out);
    std::optional<bool>& is_whole = find(place.text)->is_integer;
    is_whole = is_whole.value_or(false);
  }
}

void Translator::choice(const Form& form, Sink sink, Statements& out) {
  std::vector<syntax::Block> branches;
  for (std::size_t at = 0; at + 1 < form.parts.size(); at += 2)
    branches.push_back({expression(form[at]), block(form[at + 1], sink)});
  branches.push_back(
      {nullptr, block(form.parts.size() % 2 == 1 ? form.parts.back() : Form{Head::block, form.span}, sink)});
  out.push_back({form.span, syntax::IfStatement{keep(branches)}});
}

/// `a && b && c` is `if !a false elseif !b false else c end`.
void Translator::short_circuit(const Form& form, Sink sink, Statements& out) {
  const bool is_or = form[1].text == "||";
  Statements early;
  if (!sink.discards()) deliver(make(form.span, syntax::Boolean{is_or}), sink, early);
  std::vector<syntax::Block> branches;
  for (std::size_t at = 0; at + 1 < form.parts.size(); at += 2) {
    const Expr* condition = expression(form[at]);
    branches.push_back(
        {is_or ? condition : make(condition->span, syntax::Unary{Operator::logical_not, condition}), keep(early)});
  }
  branches.push_back({nullptr, block(form.parts.back(), sink)});
  out.push_back({form.span, syntax::IfStatement{keep(branches)}});
}

void Translator::loop(const Form& form, Statements& out) {
  const Expr* condition = form.head == Head::while_ ? expression(form[0]) : nullptr;
  const Scope scope(*this);
  std::vector<syntax::Generator> generators;
  if (condition == nullptr) add_generators(form[0], "{elements}", generators);
  for (const syntax::Generator& generator : generators) locals_.insert(generator.index.symbol);
  declare_locals(form[1]);
  // In Julia, each pass of the inner loop would get the outer index anew.
  for (std::size_t at = 0; at + 1 < generators.size(); ++at) {
    if (find(form[0][at][0].head == Head::name ? form[0][at][0].text : "")->assignments > 1) {
      throw Refusal{form[0][at].span, "an assignment to the outer index of a joined loop"};
    }
  }
  const Temporarily inside(loops_, loops_ + 1);
  const syntax::List<syntax::Statement> body = block(form[1], {});
  if (condition != nullptr) {
    out.push_back({form.span, syntax::WhileStatement{{condition, body}}});
  } else {
    out.push_back({form.span, syntax::ForStatement{keep(generators), body}});
  }
}

// Each pass reads its elements anew, since an earlier one may have changed them.
void Translator::loop_over_collections(const Form& form, Statements& out) {
  const Form& index = form[0][0][0];
  const Form& values = form[0][0][1];
  const SourceSpan span = values.span;
  const BaseFunction* wrapper = values.is(Head::call, "") && values.parts.size() > 1 ? global(values[0]).base : nullptr;
  const bool counts = wrapper != nullptr && wrapper->name == "enumerate" && values.parts.size() == 2;
  const bool pairs = counts || (wrapper != nullptr && wrapper->name == "zip");
  Exprs collections;
  Exprs lengths;
  for (const Form& source : pairs ? std::span(values.parts).subspan(1) : std::span(&values, 1)) {
    collections.push_back(temporary(source, out));
    lengths.push_back(base("length", {collections.back()}, span));
  }
  const Expr* shortest = lengths.size() == 1 ? lengths[0] : base("min", lengths, span);
  const Scope scope(*this);
  const Expr* passes = new_local(span);
  deliver(shortest, {.target = passes}, out);
  const Expr* place = new_local(span);
  Exprs parts = counts ? Exprs{place} : Exprs{};
  for (const Expr* collection : collections) parts.push_back(base("{element}", {collection, place}, span));
  declare_index(index);
  Statements body;
  assign(index.head == Head::typed ? index[0] : index, pairs ? base("tuple", parts, span) : parts[0], false, body);
  declare_locals(form[1]);
  const Temporarily inside(loops_, loops_ + 1);
  statement(form[1], {}, body);
  const syntax::Generator generator{place->as<syntax::Reference>()->parts[0].name,
                                    make(span, syntax::Range{number(1, span), nullptr, passes})};
  out.push_back({form.span, syntax::ForStatement{keep(std::vector{generator}), keep(body)}});
  deliver(base("{same length}", {passes, shortest}, span), {}, out);
}

/// Dyad's `assert`, or without a condition its `error`. A message that holds values is shown as it is written.
void Translator::check(const Expr* condition, const Form& message, SourceSpan span, Statements& out) {
  std::vector<syntax::Argument> arguments;
  if (condition != nullptr) arguments.push_back({{}, condition});
  std::string_view written = into_.workspace.files().text(message.span);
  if (message.head == Head::string && !message.is_parenthesized) written = written.substr(1, written.size() - 2);
  const bool is_condition = condition != nullptr && message.span == condition->span;
  if (!is_condition) arguments.push_back({{}, text(message.head == Head::text ? message.text : written, message.span)});
  const syntax::Reference::Part callee{identifier(condition != nullptr ? "assert" : "error", span)};
  out.push_back({span, syntax::CallStatement{{{{into_.arena.make(callee), 1}}, span, keep(arguments)}}});
}

}  // namespace couplet::julia

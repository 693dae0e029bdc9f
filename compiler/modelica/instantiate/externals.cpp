#include "compiler/modelica/instantiate/externals.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/build/routines/value_parts.h"
#include "compiler/modelica/instantiate/builtins.h"
#include "compiler/modelica/instantiate/call_sharing.h"
#include "compiler/modelica/library/resources.h"
#include "runtime/model/external_code.h"

namespace couplet::modelica {
namespace {

using Passed = CFunction::Type;

/// The derivative of a declared derivative is followed, but no more.
constexpr int highest_declared_order = 2;

/// The strings that an annotation gives under that name, each alone or in braces.
std::vector<std::string> texts_of(const syntax::Modification* annotation, std::string_view name) {
  std::vector<std::string> texts;
  for (const syntax::Argument& argument :
       annotation != nullptr ? annotation->arguments : syntax::List<syntax::Argument>()) {
    if (argument.name.text != name || argument.modification == nullptr || argument.modification->value == nullptr)
      continue;
    const syntax::Expr* value = argument.modification->value;
    for (const syntax::Expr* item : value->kind == syntax::Expr::Kind::array ? value->operands : std::span(&value, 1))
      texts.emplace_back(item->text);
  }
  return texts;
}

bool is_name_in_c(std::string_view name) { return !name.empty() && name[0] != '\''; }

}  // namespace

/// The arguments that the run passes are the function's inputs, and then whatever else the written call needs.
class Externals::Call {
 public:
  Call(Externals& owner, Class& function, Frame& body, SourceSpan span)
      : inputs(owner.evaluator_.ports(function, Direction::input, span)),
        evaluator_(owner.evaluator_),
        report_(owner.report_),
        body_(body),
        span_(span) {
    const syntax::External& clause = *body.definition->external;
    c.is_fortran = clause.language.starts_with("FORTRAN");
    c.symbol = clause.function.symbol != no_id<Symbol> ? clause.function.text : body.definition->name.text;
    if (!is_name_in_c(c.symbol) || (!c.is_fortran && !clause.language.empty() && !clause.language.starts_with('C')))
      report_.unsupported(clause.span, "an external function that is not in C or Fortran");
    if (c.is_fortran)
      std::ranges::transform(c.symbol += '_', c.symbol.begin(),
                             [](unsigned char letter) { return std::tolower(letter); });
    for (const Element* input : inputs) add(value_of(*input));
    if (clause.function.symbol == no_id<Symbol>) {
      pass_by_default(function);
      return;
    }
    if (clause.result != nullptr) set_result(local_named(*clause.result));
    for (const syntax::Expr* argument : clause.arguments) {
      if (Element* element = local_named(*argument)) {
        pass(*element);
        continue;
      }
      const bool is_size = argument->kind == syntax::Expr::Kind::call && argument->reference->plain_name() == "size";
      c.arguments.push_back({add(evaluator_.evaluate(*argument, {&body})), false, is_size});
    }
  }

  /// How many numbers the run returns.
  [[nodiscard]] std::size_t result_count() const {
    std::size_t count = 0;
    for (const Element* output : outputs)
      count += output->type->base == Base::string ? 1 + CFunction::longest_text : value_of(*output).shape().size();
    return count;
  }

  void deliver(std::span<const Value> results) {
    for (const Element* output : outputs) {
      Local& local = *evaluator_.local_of(*output);
      if (local.type.base == Base::string) {
        local.value = evaluator_.string(text_in(results)).value;
        results = results.subspan(1 + CFunction::longest_text);
        continue;
      }
      auto next = results.begin();
      const Value read =
          build::map_numbers(evaluator_.build, in_order_of_c(value_of(*output)).value, span_, [&](const Value&) {
            if (local.type.base != Base::boolean) return *next++;
            return evaluator_.binary(Operator::not_equal, {*next++}, Typed::integer(0), span_).value;
          });
      local.value = in_order_of_c({read}).value;
      results = {next, results.end()};
    }
  }

  std::vector<Element*> inputs;
  std::vector<Element*> outputs;  ///< In the order of the results.
  std::vector<Typed> arguments;
  runtime::ExternalCode code;
  CFunction c;

 private:
  [[nodiscard]] Typed value_of(const Element& element) const {
    const Local& local = *evaluator_.local_of(element);
    return {local.value, local.type};
  }
  /// Fortran stores a matrix column by column.
  Typed in_order_of_c(const Typed& value) {
    if (c.is_fortran && value.shape().rank > 2)
      report_.unsupported(span_, "passing an array of more than two dimensions to Fortran");
    return c.is_fortran && value.shape().rank == 2 ? evaluator_.transposed(value, span_) : value;
  }

  Passed type_of(const Typed& value) {
    const bool is_array = value.value.kind == Kind::array;
    if (value.type.base == Base::real) return is_array ? Passed::reals : Passed::real;
    if (value.type.is_scalar_data()) return is_array ? Passed::integers : Passed::integer;
    if (is_array || value.type.base > Base::object)
      report_.unsupported(span_, fmt::format("passing {} to C", is_array ? "an array of strings, records or objects"
                                                                         : "a record or a function"));
    return value.type.base == Base::string ? Passed::text : Passed::object;
  }

  std::uint32_t add(const Typed& value) {
    code.arguments.push_back({type_of(value)});
    arguments.push_back(value);
    return static_cast<std::uint32_t>(arguments.size() - 1);
  }

  Element* local_named(const syntax::Expr& expr) {
    if (expr.kind != syntax::Expr::Kind::reference || expr.reference->plain_name().empty()) return nullptr;
    Element* element = evaluator_.classes.lookup(expr.reference->parts[0].name, &body_).element;
    return element != nullptr && evaluator_.local_of(*element) != nullptr ? element : nullptr;
  }

  void set_result(Element* output) {
    if (output == nullptr || !output->dimensions.empty())
      report_.fail("external-code", body_.definition->external->span,
                   "what an external function returns must go to one of its scalar outputs");
    c.returns = type_of(value_of(*output));
    outputs.push_back(output);
  }

  void pass(Element& element) {
    const Typed value = in_order_of_c(value_of(element));
    const bool is_input = element.prefixes.direction == Direction::input;
    const bool is_output = element.prefixes.direction == Direction::output;
    const bool is_passed_as_it_is = is_input && value.shape().rank < (c.is_fortran ? 2U : limits::array_rank + 1);
    const auto source = is_passed_as_it_is
                            ? static_cast<std::uint32_t>(std::ranges::find(inputs, &element) - inputs.begin())
                            : add(value);
    c.arguments.push_back({source, is_output});
    if (!is_output) return;
    if (value.type.base == Base::object)
      report_.unsupported(span_, "an external object that is not the value which C returns");
    outputs.push_back(&element);
    if (value.value.kind == Kind::array) add(Typed::integer(static_cast<double>(value.shape().size())));
  }

  void pass_by_default(Class& function) {
    const std::vector<Element*> declared = evaluator_.ports(function, Direction::output, span_);
    const bool is_returned = declared.size() == 1 && declared[0]->dimensions.empty();
    if (is_returned) set_result(declared[0]);
    for (Element* element : body_.instance->components) {
      if (element->prefixes.direction == Direction::none || (is_returned && element == declared[0])) continue;
      pass(*element);
      const Shape shape = value_of(*element).shape();
      for (const std::uint32_t extent : shape.dimensions())
        c.arguments.push_back({add(Typed::integer(extent)), false, true});
    }
  }

  std::string text_in(std::span<const Value> results) {
    if (!evaluator_.components.is_fixed(results[0]))
      return evaluator_.texts.bytes(c.symbol + "(...)", results.first(1 + CFunction::longest_text));
    const auto number = [&](std::size_t at) {
      return evaluator_.components.force(results[at], span_, "a String").number;
    };
    std::string text(static_cast<std::size_t>(number(0)), ' ');
    for (std::size_t at = 0; at < text.size(); ++at) text[at] = static_cast<char>(number(1 + at));
    return text;
  }

  Evaluator& evaluator_;
  Reporter& report_;
  Frame& body_;
  SourceSpan span_;
};

CSources Externals::sources_of(const Frame& body) {
  const syntax::External& clause = *body.definition->external;
  const Frame* top = &body;
  while (top->enclosing != nullptr) top = top->enclosing;
  const auto texts = [&](std::string_view name) {
    std::vector<std::string> own = texts_of(clause.annotation, name);
    return own.empty() ? texts_of(body.definition->annotation, name) : own;
  };
  const auto folders = [&](std::string_view name, std::initializer_list<std::string_view> usual) {
    std::vector<std::string> paths = texts(name);
    for (const std::string_view folder : paths.empty() ? usual : std::initializer_list<std::string_view>())
      paths.push_back(fmt::format("{}/Resources/{}", top->definition->folder, folder));
    for (std::string& path : paths) path = path_of_uri(evaluator_.classes.libraries(), path, clause.span, report_);
    return paths;
  };
  CSources sources{.libraries = texts("Library"),
                   .include_folders = folders("IncludeDirectory", {"Include"}),
                   .source_folders = folders("SourceDirectory", {"Source", "C-Sources"})};
  for (const std::string& line : texts("Include")) sources.include += line + '\n';
  for (const std::string& folder : folders("LibraryDirectory", {"Library"}))
    sources.library_folders.insert(sources.library_folders.end(), {folder + "/linux64", folder});
  return sources;
}

void Externals::add_destructor(const Class& object, CFunction& function, SourceSpan span) {
  ClassTree& classes = evaluator_.classes;
  const Symbol symbol = classes.libraries().symbols().intern("destructor");
  Class& destructor = *classes.resolve(classes.member(*object.body->prototype, {symbol, "destructor", span})).type;
  const Frame& body = classes.prototype(destructor, span).top();
  const syntax::External* clause = body.definition->external;
  if (clause == nullptr || clause->arguments.size() > 1)
    report_.unsupported(body.definition->name.span, "a destructor that is no plain call of C");
  function.destructor = clause->function.symbol != no_id<Symbol> ? clause->function.text : body.definition->name.text;
  const CSources own = sources_of(body);
  if (own.include != function.sources.include) function.sources.include += own.include;
  if (function.sources.libraries.empty()) function.sources.libraries = own.libraries;
}

/// Follows the annotation `derivative`. The result is empty if there is none that applies.
std::function<Value(std::span<const Value>)> Externals::derivative_of(Frame& body, const Call& call) {
  const syntax::Modification* annotation = body.definition->annotation;
  if (annotation == nullptr || order_ >= highest_declared_order || call.outputs.size() != 1) return {};
  for (const syntax::Argument& entry : annotation->arguments) {
    const syntax::Modification* rule = entry.modification;
    if (entry.name.text != "derivative" || rule == nullptr || rule->value == nullptr ||
        rule->value->kind != syntax::Expr::Kind::reference)
      continue;
    std::vector<bool> is_left_out(call.inputs.size());
    bool applies = true;
    for (const syntax::Argument& option : rule->arguments) {
      const syntax::Expr* named = option.modification != nullptr ? option.modification->value : nullptr;
      for (std::size_t at = 0; named != nullptr && named->reference != nullptr && at < call.inputs.size(); ++at) {
        if (call.inputs[at]->name().symbol != named->reference->parts[0].name.symbol) continue;
        is_left_out[at] = true;
        applies &= option.name.text == "noDerivative" ||
                   std::ranges::all_of(call.arguments[at].value.elements(),
                                       [&](const Value& part) { return evaluator_.components.is_fixed(part); });
      }
    }
    const syntax::Expr* order = find_value(rule, "order");
    const bool is_second = order != nullptr && order->number == 2;
    if (!applies || (order != nullptr && order->number > 2)) continue;
    return [this, &body, &call, rule, is_left_out, is_second](std::span<const Value> given) {
      const Temporarily higher(order_, order_ + 1);
      const SourceSpan span = rule->value->span;
      Class& derivative = evaluator_.classes.class_named(*rule->value->reference, &body);
      Arguments arguments;
      std::vector<Typed> rates;
      auto next_rate = given.begin() + std::ssize(call.arguments);
      for (std::size_t at = 0; at < call.inputs.size(); ++at) {
        arguments.positional.push_back(call.arguments[at].with(given[at]));
        if (call.arguments[at].type.base != Base::real) continue;
        if (!is_left_out[at]) rates.push_back({*next_rate});
        ++next_rate;
      }
      const auto apply = [&](Operator op, const Typed& a, const Typed& b) { return evaluator_.binary(op, a, b, span); };
      if (!is_second) {
        arguments.positional.insert(arguments.positional.end(), rates.begin(), rates.end());
        return evaluator_
            .reshaped(evaluator_.invoke(derivative, arguments, span).at(0), Shape::vector(call.result_count()), span)
            .value;
      }
      // The declared function g(x, v, a) = f''(x) v v + f'(x) a assumes that x moves at the rate v. For any other rate
      // u of x, the derivative of f'(x) v is (g(x, v + u, 4 a) - g(x, v - u, 0)) / 4.
      const std::size_t count = rates.size() / 2;
      const auto along = [&](Operator op, double factor) {
        Arguments shifted = arguments;
        for (std::size_t at = 0; at < count; ++at) {
          Typed& velocity = shifted.positional[call.inputs.size() - count + at];
          velocity = apply(op, velocity, rates[at]);
          shifted.positional.push_back(apply(Operator::multiply, {Value::of(factor)}, rates[count + at]));
        }
        return evaluator_.invoke(derivative, shifted, span).at(0);
      };
      const Typed forward = along(Operator::add, 4);
      const Typed rate =
          apply(Operator::divide, apply(Operator::subtract, forward, along(Operator::subtract, 0)), {Value::of(4.0)});
      return evaluator_.reshaped(rate, Shape::vector(call.result_count()), span).value;
    };
  }
  return {};
}

void Externals::call(Class& function, Frame& body, SourceSpan span) {
  const syntax::External& clause = *body.definition->external;
  if (clause.language == "builtin") {
    const syntax::Reference::Part part{clause.function.symbol != no_id<Symbol> ? clause.function
                                                                               : body.definition->name};
    const syntax::Reference name{{&part, 1}, clause.span};
    const Typed result = call_builtin(
        evaluator_,
        {.kind = syntax::Expr::Kind::call, .span = clause.span, .reference = &name, .operands = clause.arguments},
        {&body});
    for (const Element* output : evaluator_.ports(function, Direction::output, span))
      evaluator_.local_of(*output)->value = result.value;
    return;
  }
  Call made(*this, function, body, span);
  if (made.c.symbol == "ModelicaError" && made.c.arguments.size() == 1) {
    algebra_.require(ExprGraph::zero, evaluator_.message(made.arguments[made.c.arguments[0].source], span),
                     evaluator_.origin(span));
    return;
  }
  std::vector<Value> values;
  bool is_fixed = true;
  for (const Typed& argument : made.arguments) {
    if (argument.type.base == Base::object && argument.value.kind != Kind::record)
      report_.fail("missing-value", span, "this passes an external object that no constructor has made");
    values.push_back(argument.value.kind == Kind::string ? evaluator_.texts.for_c(argument.value, span)
                                                         : argument.value);
    is_fixed &= std::ranges::all_of(build::numbers_in(values.back()),
                                    [&](const Value& number) { return evaluator_.components.is_fixed(number); });
  }

  // Under `if initial()`, a call on parameters is one of the start.
  const Temporarily guard(algebra_.guard, algebra_.guard);
  if (const ExprId rest = is_fixed ? evaluator_.guard_at_start() : no_id<ExprId>;
      rest != no_id<ExprId> && evaluator_.graph[rest].is_parameter_expression()) {
    algebra_.guard = nullptr;
    if (rest != ExprGraph::one) algebra_.assume(rest);
  }
  is_fixed &= evaluator_.graph[algebra_.guard_condition()].is_parameter_expression();

  const bool constructs = made.c.returns == Passed::object;
  const auto [entry, is_new] = compiled_.try_emplace(&clause);
  Compiled& compiled = entry->second;
  if (is_new) {
    compiled.name = compiled.function.name = constructs ? made.outputs[0]->type->name : function.name;
    made.code.symbol = made.c.symbol;
    made.code.result = constructs ? Passed::object : Passed::reals;
    made.c.sources = sources_of(body);
    if (constructs) add_destructor(*made.outputs[0]->type, made.c, span);
    // The objects of an earlier model may hold files that have changed since.
    if (compiled_.size() == 1) runtime::close_external_run(0);
    if (const auto problem = external::is_forbidden() ? std::nullopt : compile(made.code, made.c)) {
      report_.error("external-code", clause.span, problem->message).help(problem->advice);
      report_.stop();
    }
    compiled.function.code = made.code;
  }
  if (constructs) {
    evaluator_.sharing().note_effect();
    const std::span<build::Record::Field> fields =
        evaluator_.build.scratch.allocate<build::Record::Field>(1 + values.size());
    fields[0].value = build::new_identity();
    for (std::size_t at = 0; at < values.size(); ++at) fields[1 + at].value = values[at];
    evaluator_.local_of(*made.outputs[0])->value =
        Value::of(evaluator_.build.scratch.make(build::Record{&compiled, fields}));
    return;
  }
  // At the start a call is made once for each set of arguments, which serves an impure function too.
  // An external function that says neither may be impure, so a `when` calls it anew each time.
  const syntax::Class& written = *function.body->definition;
  const bool is_in_when =
      evaluator_.build.events.in_when() && algebra_.guard != nullptr && !build::is_in_routine(evaluator_.build);
  // One with no output, such as `print`, may stand among the equations, and then runs whenever its arguments are new.
  const bool has_own_time = is_fixed || is_in_when || (!evaluator_.context.is_initial && !made.outputs.empty());
  compiled.function.is_impure = written.is_impure ? has_own_time : !written.is_pure && is_in_when;
  if (compiled.function.is_impure) evaluator_.sharing().note_effect();
  ExprId& last_effect = last_effects_[is_in_when ? algebra_.outermost_guard()->condition : ExprGraph::zero];
  const Value results = build::call_external(
      evaluator_.build,
      {compiled.function, values,
       evaluator_.filled(Shape::vector(made.outputs.empty() ? 1 : made.result_count()), Value::of(0.0), span),
       evaluator_.origin(span),
       [](const build::Record& object) -> auto& { return static_cast<const Compiled*>(object.type)->function; },
       is_fixed ? nullptr : derivative_of(body, made), last_effect});
  if (compiled.function.is_impure && is_in_when && !results.elements().empty())
    last_effect = algebra_.expr(results.elements()[0]);
  made.deliver(results.elements());
  if (made.outputs.empty() && compiled.function.is_impure && is_fixed && algebra_.guard == nullptr)
    evaluator_.effects.push_back(results.elements()[0]);
}

}  // namespace couplet::modelica

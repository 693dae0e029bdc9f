// The part of `Evaluator` that joins it to the interpreter of a library's Julia helpers.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "compiler/dyad/instantiate/instance_tree.h"
#include "compiler/dyad/julia/interpreter.h"

namespace couplet::dyad {

julia::Interpreter& Evaluator::julia() {
  if (julia_ != nullptr) return *julia_;
  const auto run = [this](const Definition& function, std::span<const Value> values, SourceSpan span) {
    const std::size_t count = function.node->parameters.size();
    if (values.size() > count) {
      report_.fail("wrong-arguments", span,
                   fmt::format("`{}` takes {}, but is given {}", function.node->name.text, counted(count, "argument"),
                               values.size()));
    }
    Pool::Frame frame(build_.scratch);
    const std::span<Record::Field> arguments = build_.scratch.allocate<Record::Field>(count);
    for (std::size_t at = 0; at < values.size(); ++at) arguments[at].value = values[at];
    const Value result = invoke(function, arguments, span, span);
    if (!result.is_scalar()) frame.keep();
    return result;
  };
  const auto call = [this, run](const Value& function, std::span<const Value> values, SourceSpan span) {
    const Callee& callee = *static_cast<const Callee*>(function.function);
    if (callee.definition != nullptr) return run(*callee.definition, values, span);
    if (callee.helper != nullptr)
      return julia_->apply(julia_->function_value({callee.helper}), {span, {values.begin(), values.end()}});
    if (nesting.trace != nullptr && !is_pure(*callee.builtin)) nesting.trace->is_pure = false;
    return apply_builtin(build_, *callee.builtin, values, span);
  };
  julia_ = std::make_shared<julia::Interpreter>(workspace_, build_, julia::Interpreter::Host{run, call});
  return *julia_;
}

void Evaluator::seek_helper(Callee& callee, syntax::List<syntax::Identifier> parts, const Namespace& names) {
  const std::string_view name = parts[0].text;
  if (callee.builtin != nullptr) {
    const bool may_be_hidden = parts.size() == 1 && !names.library->name.empty() && name != "der" && name != "D" &&
                               !workspace_.is_bundled(parts[0].span) && headings_.may_define(names, name);
    if (!may_be_hidden) return;
  }
  std::size_t parts_used = 0;
  callee.helper = julia().find(parts, names, parts_used);
  if (callee.helper == nullptr) return;
  callee.parts_used = parts_used;
  if (!callee.helper->extends_foreign) callee.builtin = nullptr;
}

Value Evaluator::helper_value(const Callee& callee, SourceSpan span) {
  const bool is_constant = callee.helper->obstacle || callee.helper->is(julia::Item::Kind::constant);
  return is_constant ? julia().constant_for_model(*callee.helper, span)
                     : Value{.kind = Kind::function, .function = &callee};
}

Value Evaluator::symbol_for_helpers(const Value& text, SourceSpan span) {
  return julia().string(text.string->value, span, julia::TextType::symbol);
}

bool Evaluator::is_julia_function(const Value& value) const {
  const julia::RecordType* type = julia_ != nullptr ? julia_->type_of(value) : nullptr;
  return type != nullptr && type->function.is_known();
}

Value Evaluator::call_helper(const Value& function, const syntax::Call& call, SourceSpan span, const Scope& scope) {
  julia::Arguments arguments{span};
  for (const syntax::Argument& argument : call.arguments) {
    const Value value = evaluate(*argument.value, scope);
    if (argument.name.present()) {
      arguments.keywords.emplace_back(argument.name.text, value);
      continue;
    }
    const auto* number = argument.value->as<syntax::Number>();
    const bool is_integer = number != nullptr
                                ? number->is_integer
                                : value.is_constant() && type_of_argument(*argument.value, scope) == "Integer";
    if (is_integer && arguments.positional.size() < std::numeric_limits<julia::IntegerMask>::digits) {
      arguments.integers |= julia::IntegerMask{1} << arguments.positional.size();
    }
    arguments.positional.push_back(value);
  }
  if (function.kind != Kind::function)
    return julia_->call_from_model(function, call.callee.parts.back().name.text, arguments);
  const Callee& callee = *static_cast<const Callee*>(function.function);
  // A helper that adds a method for a struct leaves the built-in as it is for other values.
  const auto is_struct = [&](const Value& value) { return julia_->type_of(value) != nullptr; };
  if (callee.builtin != nullptr && std::ranges::none_of(arguments.positional, is_struct))
    return call_builtin(*callee.builtin, call, span, scope);
  return julia_->call_from_model(julia_->function_value({callee.helper}), callee.helper->name, arguments);
}

Value Evaluator::operate(const syntax::Call& call, SourceSpan span, const Scope& scope) {
  const std::span<Value> operands = build_.scratch.allocate<Value>(call.arguments.size());
  for (std::size_t at = 0; at < operands.size(); ++at) {
    const syntax::Expr& operand = *call.arguments[at].value;
    operands[at] = operand.as<syntax::Comprehension>() != nullptr
                       ? reduced_argument(operand, julia_->reduction_of(call), scope)
                       : evaluate(operand, scope);
  }
  return julia_->operate(call, operands, span);
}

bool Evaluator::is_in_helper(const Scope& scope) const { return julia_ != nullptr && scope.names == &julia_->folder(); }

std::string Evaluator::unread_julia(const Namespace& names) { return julia().describe_damage(*names.library); }

}  // namespace couplet::dyad

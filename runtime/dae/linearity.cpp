#include "runtime/dae/linearity.h"

#include <algorithm>
#include <utility>

namespace couplet::runtime {
namespace {

enum class Form : std::uint8_t { invariant, signal, linear, nonlinear, singular };

Form form_of(Op op, Form a, Form b, Form c, bool is_polynomial) {
  const Form most = std::max({a, b, c});
  const bool keeps_form = op == Op::negate || op == Op::add || op == Op::subtract ||
                          (op == Op::multiply && std::min(a, b) == Form::invariant) ||
                          (op == Op::divide && b == Form::invariant);
  if (keeps_form || most < Form::linear) return most;
  const bool is_singular = (op >= Op::log && op <= Op::log10) || op == Op::sqrt || op == Op::cbrt || op == Op::atan2 ||
                           is_crossing(op) || (op == Op::divide && b >= Form::linear) ||
                           (op == Op::power && !is_polynomial);
  return is_singular ? Form::singular : std::max(most, Form::nonlinear);
}

/// Gives each instruction its form.
void find_forms(std::span<const Instruction> tape, std::span<const Form> input_forms, std::vector<Form>& forms) {
  forms.clear();
  for (const Instruction& instruction : tape) {
    const bool is_polynomial = instruction.op == Op::power && tape[instruction.operands[1]].constant >= 1;
    const auto operand = [&](std::size_t k) {
      return k < arity(instruction.op) ? forms[instruction.operands[k]] : Form::invariant;
    };
    forms.push_back(instruction.op == Op::variable
                        ? input_forms[instruction.operands[0] - 1]
                        : form_of(instruction.op, operand(0), operand(1), operand(2), is_polynomial));
  }
}

}  // namespace

Linearity linearity_of(const Model& model, const Schedule& schedule) {
  const Program& program = model.program;
  std::vector<Form> slot_forms(model.first_parameter(), Form::signal);
  std::fill_n(slot_forms.begin(), model.time_slot(), Form::linear);
  std::vector<Form> forms;
  Form worst = Form::linear;
  const Kernel* last_kernel = nullptr;
  std::vector<Form> input_forms;
  for (const Row row : schedule.rows()) {
    // Most rows have the kernel and the forms of inputs of the row before, and so its result.
    const Kernel& kernel = program.kernel(row);
    bool is_alike = std::exchange(last_kernel, &kernel) == &kernel;
    input_forms.resize(kernel.varying);
    const std::span<const Slot> inputs = program.inputs(row);
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      is_alike &= std::exchange(input_forms[k], slot_forms[inputs[k]]) == slot_forms[inputs[k]];
    }
    if (!is_alike) find_forms(kernel.tape, input_forms, forms);
    if (forms.back() == Form::singular) return Linearity::singular;
    worst = std::max(worst, forms.back());
    slot_forms[program.target(row)] = forms.back();
  }
  return worst == Form::linear ? Linearity::constant_jacobian : Linearity::nonlinear;
}

}  // namespace couplet::runtime

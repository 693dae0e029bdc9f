#include "runtime/dae/constant_jacobian.h"

#include <algorithm>

namespace couplet::runtime {
namespace {

enum class Form : std::uint8_t { invariant, signal, linear, nonlinear };

Form form_of(Op op, Form a, Form b, Form c) {
  const Form most = std::max({a, b, c});
  const bool keeps_form = op == Op::negate || op == Op::add || op == Op::subtract ||
                          (op == Op::multiply && std::min(a, b) == Form::invariant) ||
                          (op == Op::divide && b == Form::invariant);
  return keeps_form || most < Form::linear ? most : Form::nonlinear;
}

}  // namespace

bool has_constant_jacobian(const Model& model, const Schedule& schedule) {
  const Program& program = model.program;
  std::vector<Form> slot_forms(model.first_invariant(), Form::signal);
  std::fill_n(slot_forms.begin(), model.time_slot(), Form::linear);
  std::vector<Form> forms;
  for (const Row row : schedule.rows()) {
    forms.clear();
    for (const Instruction& instruction : program.kernel(row).tape) {
      const auto operand = [&](std::size_t k) {
        return k < arity(instruction.op) ? forms[instruction.operands[k]] : Form::invariant;
      };
      forms.push_back(instruction.op == Op::variable ? slot_forms[program.slots(row)[instruction.operands[0]]]
                                                     : form_of(instruction.op, operand(0), operand(1), operand(2)));
    }
    if (forms.back() == Form::nonlinear) return false;
    slot_forms[program.target(row)] = forms.back();
  }
  return true;
}

}  // namespace couplet::runtime

#include "runtime/tangents/tangents.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {

Tangents::Tangents(const Model& run_model, RunData& run_data, Dynamics& run_dynamics, const Schedule& schedule,
                   std::size_t width)
    : model(run_model),
      data(run_data),
      dynamics(run_dynamics),
      schedule_(schedule),
      width_(width),
      changes_(data.values.size() * width),
      partials_(model.program.table.size()),
      may_change_(data.values.size()) {
  std::fill_n(may_change_.begin(), model.first_parameter(), 1);
}

Tangents Tangents::widened(std::size_t more) const {
  Tangents wider(model, data, dynamics, schedule_, width_ + more);
  wider.may_change_ = may_change_;
  for (Slot slot = 0; slot < may_change_.size(); ++slot) std::ranges::copy((*this)[slot], wider[slot].begin());
  return wider;
}

void Tangents::seed(Slot slot, std::size_t direction, double change) {
  (*this)[slot][direction] = change;
  may_change_[slot] = 1;
}

Refusal Tangents::refusal(Refusal::Kind kind, std::optional<std::size_t> parameter,
                          std::vector<EquationRef> equations) const {
  return {kind, data.values[model.time_slot()], parameter, std::move(equations)};
}

void Tangents::solve_point() {
  Newton& newton = dynamics.implicit_part();
  if (!newton.unknowns().empty()) {
    data.evaluate(dynamics.residuals().schedule());
    newton.factor();
    if (!newton.refine() && !newton.search()) throw refusal(Refusal::Kind::singular);
  }
  data.evaluate(schedule_);
}

void Tangents::linearize(const Schedule& schedule) {
  if (data.blend) throw refusal(Refusal::Kind::nonlinear_sliding);
  schedule.evaluate(data.values.data());
  schedule.differentiate(data.values.data(), partials_.data());
}

void Tangents::linearize(std::span<const Kernel> other_kernels) {
  linearize(schedule_);
  for (Schedule::Run run : other_kernels.empty() ? std::span<const Schedule::Run>() : schedule_.runs()) {
    run.kernel = &other_kernels[run.kernel - model.program.kernels.data()];
    schedule_.differentiate(run, data.values.data(), partials_.data());
  }
  const std::span<const Newton::Unknown> unknowns = dynamics.implicit_part().unknowns();
  if (unknowns.empty()) return;
  if (!std::ranges::equal(unknowns, implicit_, {}, &Newton::Unknown::slot, &Jacobian::Column::value)) {
    implicit_ = dynamics.implicit_part().columns();
    constraints_.emplace(model.program, model.schedule(slots_of(model.constraints)), data.values.size(), implicit_,
                         model.constraints);
  }
  constraints_->assemble(partials_.data());
  if (!constraints_->factor()) throw refusal(Refusal::Kind::singular);
}

// As in all sweeps, a partial derivative that is not finite counts as 0.
void Tangents::sweep(const Schedule& schedule) {
  const std::size_t width = width_;
  double* const changes = changes_.data();
  const std::uint8_t* const may_change = may_change_.data();
  for (const Schedule::Run& run : schedule.runs()) {
    const std::uint32_t row_width = run.kernel->width;
    const Slot* slots = &model.program.table[run.start];
    const double* partials = &partials_[run.start];
    for (std::uint32_t row = 0; row < run.count; ++row, slots += row_width, partials += row_width) {
      double* const target = changes + slots[0] * width;
      std::fill_n(target, width, 0.0);
      for (std::uint32_t k = 1; k < row_width; ++k) {
        const double partial = partials[k];
        if (may_change[slots[k]] == 0 || partial == 0 || !std::isfinite(partial)) continue;
        const double* const input = changes + slots[k] * width;
        for (std::size_t direction = 0; direction < width; ++direction) target[direction] += partial * input[direction];
      }
    }
  }
}

void Tangents::add_solution(Jacobian& jacobian, std::span<const Equality> equalities,
                            std::span<const Jacobian::Column> columns) {
  const std::size_t size = columns.size();
  corrections_.resize(size * width_);
  misses_.resize(size);
  for (std::size_t direction = 0; direction < width_; ++direction) {
    const double* const changes = &changes_[direction];
    bool any = false;
    for (std::size_t k = 0; k < size; ++k) {
      misses_[k] = changes[equalities[k].right * width_] - changes[equalities[k].left * width_];
      any |= misses_[k] != 0;
    }
    if (any) jacobian.solve(misses_.data());
    for (std::size_t k = 0; k < size; ++k) {
      corrections_[k * width_ + direction] = misses_[k];
      changes_[columns[k].value * width_ + direction] += misses_[k];
    }
  }
}

bool Tangents::correct(const Schedule& schedule, Jacobian& jacobian, std::span<const Equality> equalities,
                       std::span<const Jacobian::Column> columns, double rate_factor) {
  jacobian.assemble(partials_.data(), rate_factor);
  if (!jacobian.factor()) return false;
  sweep(schedule);
  add_solution(jacobian, equalities, columns);
  return true;
}

void Tangents::complete() {
  if (constraints_) {
    for (const Jacobian::Column& unknown : implicit_) std::ranges::fill((*this)[unknown.value], 0);
    sweep(schedule_);
    add_solution(*constraints_, model.constraints, implicit_);
  }
  sweep(schedule_);
}

}  // namespace couplet::runtime

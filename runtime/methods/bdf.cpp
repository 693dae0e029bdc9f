#include "runtime/methods/bdf.h"

#include <ida/ida.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <new>
#include <optional>
#include <utility>

#include "runtime/core/vector_loops.h"
#include "runtime/methods/damped_corrector.h"
#include "runtime/methods/ida_vector.h"
#include "runtime/methods/newton_corrector.h"

namespace couplet::runtime {
namespace {

/// A step that has been cut this often is not too long, but needs a better iteration.
constexpr int most_plain_attempts = 8;
/// Each failure cuts the step by 4, and where a pulse begins, a step can be too long by many powers of 10.
constexpr int most_failures_of_a_step = 40;
/// After so many steps in a row with a rejection, the step grows more slowly, for long enough to raise the order.
constexpr int cycle_length = 8;
constexpr int slow_steps = 20;
constexpr double slow_growth = 1.2;
constexpr double usual_growth = 2;

template <class Pointer>
using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, void (*)(Pointer)>;

template <class Pointer>
Pointer allocated(Pointer pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

Owned<SUNContext> make_context() {
  SUNContext context = nullptr;
#if SUNDIALS_VERSION_MAJOR >= 7
  SUNContext_Create(SUN_COMM_NULL, &context);
  SUNContext_ClearErrHandlers(allocated(context));
#else
  SUNContext_Create(nullptr, &context);
#endif
  return {allocated(context), [](SUNContext done) { SUNContext_Free(&done); }};
}

class Ida final : public Bdf {
 public:
  explicit Ida(const Integrand& on)
      : model_(on.model),
        data_(on.data),
        dynamics_(on.dynamics),
        weights_(on.weights),
        statistics_(on.statistics),
        passes_(on.model.unknown_count, on.data.side_thread),
        newton_(on, passes_),
        corrector_(on) {
    // IDA requires a residual function, but only its own Newton iteration would call it.
    const auto residual = [](double, N_Vector, N_Vector, N_Vector, void*) { return -1; };
    if (IDAInit(memory_.get(), residual, 0, unknowns_.get(), rates_.get()) != IDA_SUCCESS) throw std::bad_alloc();
    IDASetUserData(memory_.get(), this);
#if SUNDIALS_VERSION_MAJOR < 7
    IDASetErrFile(memory_.get(), nullptr);
#endif
    IDAWFtolerances(memory_.get(), [](N_Vector unknowns, N_Vector result, void* self) {
      Ida& ida = *static_cast<Ida*>(self);
      ida.step_weights_ = storage(result);
      ida.weights_.plan_step(storage(unknowns).data(), ida.step_weights_.data());
      // IDA takes this norm only to check that no weight asks for more than the last digit, which none of ours does.
      preset_norm(unknowns, 0);
      return 0;
    });
    IDASetMaxStep(memory_.get(), on.max_step);
    IDASetMaxErrTestFails(memory_.get(), most_failures_of_a_step);
    IDASetMaxConvFails(memory_.get(), most_failures_of_a_step);
    attach_correctors();
    // IDA would put the solution into these after each step, but nothing reads it there.
    defer_combinations(unknowns_.get(), unused_);
    defer_combinations(rates_.get(), unused_);
    defer_combinations(scratch_.get(), interpolant_);
  }

  void restart(double first_step) override {
    const double* values = data_.values.data();
    std::copy_n(values, model_.unknown_count, elements(unknowns_.get()).data());
    std::copy_n(values + model_.rate_slot(0), model_.unknown_count, elements(rates_.get()).data());
    start_.assign(values, values + model_.time_slot());
    time_ = data_.offset;
    first_step_ = first_step;
    IDAReInit(memory_.get(), time_, unknowns_.get(), rates_.get());
    IDASetInitStep(memory_.get(), first_step);
    has_history_ = false;
    failures_seen_ = 0;
    newton_.forget_factors();
    corrector_.restart();
  }

  bool step(double limit) override {
    newton_.fault().reset();
    attempts_ = 0;
    limit = std::min(limit, std::numeric_limits<double>::max() / 4);  // IDA subtracts and scales it
    IDASetStopTime(memory_.get(), limit);
    double reached = time_;
    const int status = IDASolve(memory_.get(), limit, &reached, unknowns_.get(), rates_.get(), IDA_ONE_STEP);
    if (status < 0 || reached == time_) weigh_step();  // IDA may have given up before any correction
    if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
    long error_failures = 0;
    long convergence_failures = 0;
    IDAGetNumErrTestFails(memory_.get(), &error_failures);
    IDAGetNumStepSolveFails(memory_.get(), &convergence_failures);
    const long failures = error_failures + convergence_failures;
    break_cycle(failures > failures_seen_);
    statistics_.failed_steps += failures - std::exchange(failures_seen_, failures);
    if (status < 0 || reached == time_) return false;
    ++statistics_.steps;
    last_step_ = reached - std::exchange(time_, reached);
    has_history_ = true;
    if (model_.constraints.empty()) return true;
    if (!is_damped_) write(interpolant(time_, 0), storage(scratch_.get()).data());
    corrector_.accept(time_, elements(scratch_.get()), is_damped_);
    return true;
  }

  bool factor() override {
    if (corrector_.is_engaged()) {
      newton_.forget_factors();
      return true;
    }
    if (!newton_.factor()) corrector_.engage();
    return !newton_.is_singular();
  }

  void damp() override { corrector_.engage(); }
  [[nodiscard]] bool is_damped() const override { return is_damped_; }

  void interpolate(double time, const std::vector<Slot>* wanted) override {
    double* values = data_.values.data();
    data_.set_time(model_, time);
    if (!has_history_) {
      const std::size_t count = model_.unknown_count;
      std::ranges::copy(start_, values);
      if (time > time_) {
        linear_sum(count, 1, values, std::min(time - time_, farthest_extrapolation * first_step_), values + count,
                   values);
      }
      return;
    }
    const double within_reach = std::clamp(time, time_ - last_step_, time_ + farthest_extrapolation * last_step_);
    const Combination& unknowns = interpolant(within_reach, 0);
    if (wanted != nullptr) {
      passes_.run_for(*wanted);
      for (const Slot slot : *wanted) values[slot] = unknowns.at(slot);
    } else {
      write(unknowns, values);
    }
    corrector_.interpolate(1 + (time - time_) / last_step_, values);
    if (wanted != nullptr) return;
    if (model_.explicit_rates.size() == model_.state_count) return;
    write(interpolant(within_reach, 1), values + model_.rate_slot(0));
  }

  [[nodiscard]] double next_step() const override {
    double step = first_step_;
    if (has_history_) IDAGetCurrentStep(memory_.get(), &step);
    return step;
  }

  bool respond(std::vector<double>& errors, double step, bool is_thorough) override {
    if (is_damped_) return corrector_.respond(errors, step, is_thorough);
    return has_history_ && newton_.respond(errors, step, step_weights_);
  }

  std::span<const double> local_errors() override {
    IDAGetEstLocalErrors(memory_.get(), scratch_.get());
    return elements(scratch_.get());
  }

  RunDiagnostic diagnose() override {
    if (const std::optional<std::vector<double>>& fault = newton_.fault()) {
      for (const Slot slot : slots_of(dynamics_.residuals().equalities())) {
        if (!std::isfinite((*fault)[slot])) return trace_not_finite(model_, *fault, slot);
      }
    }
    interpolate(time_, nullptr);
    const std::vector<double>& values = data_.values;
    const Slot slot = is_damped_              ? corrector_.obstacle()
                      : newton_.is_singular() ? dynamics_.jacobian().singular_slot()
                                              : no_slot;
    if (slot != no_slot) {
      return {RunDiagnostic::Kind::singular, values[model_.time_slot()], {{slot, values[slot]}}};
    }
    IDAGetEstLocalErrors(memory_.get(), scratch_.get());
    const std::span<double> errors = elements(scratch_.get());
    std::vector<double> weights(errors.size());
    weights_.compute(values.data(), weights.data());
    for (std::size_t k = 0; k < errors.size(); ++k) errors[k] = std::abs(errors[k]) * weights[k];
    const auto worst = static_cast<Slot>(std::ranges::max_element(errors) - errors.begin());
    return {RunDiagnostic::Kind::step_too_small, values[model_.time_slot()], {{worst, values[worst]}}};
  }

 private:
  /// What IDA has ready for the corrector.
  struct Trial {
    explicit Trial(void* memory) {
      N_Vector unused = nullptr;
      IDAGetNonlinearSystemData(memory, &time, &unknowns, &rates, &unused, &unused, &unused, &rate_factor, &self);
    }

    double time = 0;
    N_Vector unknowns = nullptr;
    N_Vector rates = nullptr;
    double rate_factor = 0;
    void* self = nullptr;
  };

  /// The unknowns or a derivative of them, as a sum over IDA's history. Valid until the next call.
  const Combination& interpolant(double time, int derivative) {
    IDAGetDky(memory_.get(), time, derivative, scratch_.get());
    return interpolant_;
  }

  void weigh_step() {
    passes_.run();
    weights_.weigh_step();
  }

  void write(const Combination& combination, double* result) {
    passes_.add([&](std::size_t begin, std::size_t end) { combination.write(begin, end, result); });
    passes_.run();
  }

  /// An error within the dead band counts as none, so IDA doubles the step instead of raising its order. If the doubled
  /// step fails, that repeats without end. Slower growth finds the steps in between.
  void break_cycle(bool was_rejected) {
    rejected_in_a_row_ = was_rejected ? rejected_in_a_row_ + 1 : 0;
    slow_steps_left_ = rejected_in_a_row_ >= cycle_length ? slow_steps : std::max(slow_steps_left_ - 1, 0);
    IDASetEtaMax(memory_.get(), slow_steps_left_ > 0 ? slow_growth : usual_growth);
  }

  void attach_correctors() {
    solver_->ops->gettype = [](SUNNonlinearSolver) { return SUNNONLINEARSOLVER_ROOTFIND; };
    solver_->ops->setsysfn = [](SUNNonlinearSolver, SUNNonlinSolSysFn) { return 0; };
    solver_->ops->solve = [](SUNNonlinearSolver, N_Vector, N_Vector correction, N_Vector weights, double tolerance, int,
                             void* memory) {
      const Trial trial(memory);
      Ida& ida = *static_cast<Ida*>(trial.self);
      const Prediction prediction{trial.time, ida.predicted_unknowns_, ida.predicted_rates_, trial.rate_factor};
      // No exception may pass through IDA's C frames.
      try {
        return ida.correct(prediction, storage(weights), tolerance, correction) ? 0 : SUN_NLS_CONV_RECVR;
      } catch (...) {
        ida.exception_ = std::current_exception();
        return -1;
      }
    };
    if (IDASetNonlinearSolver(memory_.get(), solver_.get()) != IDA_SUCCESS) throw std::bad_alloc();
    const Trial trial(memory_.get());
    defer_combinations(trial.unknowns, predicted_unknowns_);
    defer_combinations(trial.rates, predicted_rates_);
  }

  bool correct(const Prediction& prediction, std::span<double> weights, double tolerance, N_Vector result) {
    const std::span<double> correction = storage(result);
    if (!model_.constraints.empty()) {
      if (++attempts_ > most_plain_attempts || weights_.are_too_loose()) corrector_.engage();
      is_damped_ = corrector_.is_engaged();
    }
    if (!is_damped_) {
      const bool is_solved = newton_.solve(prediction, weights, tolerance, correction);
      weigh_step();
      if (is_solved && newton_.correction_norm()) preset_norm(result, *newton_.correction_norm());
      if (newton_.is_singular()) corrector_.engage();
      return is_solved;
    }
    weigh_step();
    const Trial trial(memory_.get());
    write(prediction.unknowns, storage(trial.unknowns).data());
    write(prediction.rates, storage(trial.rates).data());
    newton_.forget_factors();
    data_.set_time(model_, prediction.time);
    if (corrector_.solve(elements(trial.unknowns), elements(trial.rates), prediction.rate_factor, weights,
                         correction)) {
      newton_.expect_motion(correction, weights);
      return true;
    }
    if (dynamics_.whole_step().slot_not_finite() != no_slot) newton_.fault() = data_.values;
    return false;
  }

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  ErrorWeights& weights_;
  RunStatistics& statistics_;
  PassQueue passes_;
  NewtonCorrector newton_;
  DampedCorrector corrector_;

  Owned<SUNContext> context_ = make_context();
  IdaVector unknowns_ = make_ida_vector(passes_, weights_.dead_band(), context_.get());
  IdaVector rates_ = make_ida_vector(passes_, weights_.dead_band(), context_.get());
  IdaVector scratch_ = make_ida_vector(passes_, weights_.dead_band(), context_.get());
  Owned<SUNNonlinearSolver> solver_{allocated(SUNNonlinSolNewEmpty(context_.get())), SUNNonlinSolFreeEmpty};
  Owned<void*> memory_{allocated(IDACreate(context_.get())), [](void* memory) { IDAFree(&memory); }};

  Combination unused_;
  Combination interpolant_;
  Combination predicted_unknowns_;
  Combination predicted_rates_;
  std::vector<double> start_;       ///< The unknowns and rates at the restart.
  std::span<double> step_weights_;  ///< IDA's vector of error weights.
  double first_step_ = 0;
  int attempts_ = 0;        ///< At the present step.
  bool is_damped_ = false;  ///< The last attempt used the `DampedCorrector`.
  int rejected_in_a_row_ = 0;
  int slow_steps_left_ = 0;
  bool has_history_ = false;
  long failures_seen_ = 0;
  std::exception_ptr exception_;
};

}  // namespace

std::unique_ptr<Bdf> Bdf::make(const Integrand& integrand) { return std::make_unique<Ida>(integrand); }

}  // namespace couplet::runtime

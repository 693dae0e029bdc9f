#include "runtime/integrate/bdf.h"

#include <ida/ida.h>
#include <sunnonlinsol/sunnonlinsol_newton.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <new>
#include <optional>
#include <utility>

#include "runtime/core/vector_loops.h"
#include "runtime/integrate/damped_corrector.h"
#include "runtime/integrate/ida_vector.h"

namespace couplet::runtime {
namespace {

constexpr int recoverable = 1;
/// A correction of this many tolerances is an unknown that sets out from rest, and so has no scale yet.
constexpr double setting_out = 1e9;
/// The share of such a correction that is expected: the step may be far too long.
constexpr double expected_share = 0.1;
/// A correction that will fail the error test anyway is wanted only to this fraction.
constexpr double rough_correction = 1e-3;
/// A correction of this fraction of the tolerance needs no other.
constexpr double negligible = 0.02;
/// A step that has been cut this often is not too long, but needs a better iteration.
constexpr int most_plain_attempts = 8;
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
        corrector_(on) {
    if (IDAInit(memory_.get(), residual, 0, unknowns_.get(), rates_.get()) != IDA_SUCCESS) throw std::bad_alloc();
    IDASetUserData(memory_.get(), this);
#if SUNDIALS_VERSION_MAJOR < 7
    IDASetErrFile(memory_.get(), nullptr);
#endif
    IDAWFtolerances(memory_.get(), [](N_Vector unknowns, N_Vector result, void* self) {
      static_cast<Ida*>(self)->weights_.scales().observe(elements(unknowns).data());
      static_cast<Ida*>(self)->weights_.compute(elements(unknowns).data(), elements(result).data());
      return 0;
    });
    IDASetMaxStep(memory_.get(), on.max_step);
    // Each failure cuts the step by 4, and a step can be too long by many powers of 10 where a pulse begins.
    IDASetMaxErrTestFails(memory_.get(), 40);
    IDASetMaxConvFails(memory_.get(), 40);
    attach_linear_solver();
    attach_convergence_test();
    // IDA would interpolate into these after each step.
    limit_combinations(unknowns_.get(), &nothing_);
    limit_combinations(rates_.get(), &nothing_);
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
    corrector_.restart();
  }

  bool step(double limit) override {
    fault_.reset();
    attempts_ = 0;
    limit = std::min(limit, std::numeric_limits<double>::max() / 4);  // IDA subtracts and scales it
    IDASetStopTime(memory_.get(), limit);
    double reached = time_;
    const int status = IDASolve(memory_.get(), limit, &reached, unknowns_.get(), rates_.get(), IDA_ONE_STEP);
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
    limit_combinations(scratch_.get(), nullptr);
    if (!is_damped_) IDAGetDky(memory_.get(), time_, 0, scratch_.get());
    corrector_.accept(time_, elements(scratch_.get()), is_damped_);
    return true;
  }

  bool factor() override {
    needs_factors_ = corrector_.is_engaged();
    if (needs_factors_) return true;
    ++statistics_.jacobian_evaluations;
    data_.evaluate(dynamics_.residuals().schedule());
    dynamics_.residuals().differentiate();
    dynamics_.jacobian().assemble(data_.partials.data(), rate_factor_);
    factored_ = dynamics_.jacobian().factor_roughly();
    if (!factored_) corrector_.engage();
    return factored_;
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
    const std::span<const double> result = elements(scratch_.get());
    const auto fetch = [&](int order) {
      IDAGetDky(memory_.get(), std::clamp(time, time_ - last_step_, time_ + farthest_extrapolation * last_step_), order,
                scratch_.get());
    };
    limit_combinations(scratch_.get(), wanted);
    fetch(0);
    if (wanted != nullptr) {
      for (const Slot slot : *wanted) values[slot] = result[slot];
    } else {
      std::ranges::copy(result, values);
    }
    corrector_.interpolate(1 + (time - time_) / last_step_, values);
    if (wanted != nullptr) return;
    if (model_.explicit_rates.size() == model_.state_count) return;
    fetch(1);
    std::ranges::copy(result, values + model_.rate_slot(0));
  }

  [[nodiscard]] double next_step() const override {
    double step = first_step_;
    if (has_history_) IDAGetCurrentStep(memory_.get(), &step);
    return step;
  }

  bool respond(std::vector<double>& errors, double step, bool is_thorough) override {
    if (is_damped_) return corrector_.respond(errors, step, is_thorough);
    if (!has_history_ || !dynamics_.jacobian().has_factors()) return false;
    dynamics_.jacobian().solve(errors.data());
    // The factors may be those of a shorter step.
    scale(model_.state_count, std::max(1.0, step * rate_factor_), errors.data(), errors.data());
    return true;
  }

  std::span<const double> local_errors() override {
    IDAGetEstLocalErrors(memory_.get(), scratch_.get());
    return elements(scratch_.get());
  }

  RunDiagnostic diagnose() override {
    if (fault_) {
      for (const Slot slot : slots_of(dynamics_.residuals().equalities())) {
        if (!std::isfinite((*fault_)[slot])) return trace_not_finite(model_, *fault_, slot);
      }
    }
    interpolate(time_, nullptr);
    const std::vector<double>& values = data_.values;
    const Slot slot = is_damped_ ? corrector_.obstacle() : factored_ ? no_slot : dynamics_.jacobian().singular_slot();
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
  /// What IDA predicts for the end of a step.
  struct Trial {
    double time = 0;
    N_Vector unknowns = nullptr;
    N_Vector rates = nullptr;
    double rate_factor = 0;
  };

  /// An error within the dead band counts as none, so IDA doubles the step instead of raising its order. If the doubled
  /// step fails, that repeats without end. Slower growth finds the steps in between.
  void break_cycle(bool was_rejected) {
    rejected_in_a_row_ = was_rejected ? rejected_in_a_row_ + 1 : 0;
    slow_steps_left_ = rejected_in_a_row_ >= cycle_length ? slow_steps : std::max(slow_steps_left_ - 1, 0);
    IDASetEtaMax(memory_.get(), slow_steps_left_ > 0 ? slow_growth : usual_growth);
  }

  /// No exception may pass through IDA's C frames.
  template <class Work>
  static int callback(void* self, Work work) {
    Ida& ida = *static_cast<Ida*>(self);
    try {
      return work(ida) ? 0 : recoverable;
    } catch (...) {
      ida.exception_ = std::current_exception();
      return -1;
    }
  }

  static int residual(double time, N_Vector unknowns, N_Vector rates, N_Vector result, void* self) {
    return callback(self, [&](Ida& ida) {
      std::vector<double>& values = ida.data_.values;
      ++ida.statistics_.residual_evaluations;
      std::ranges::copy(elements(unknowns), values.begin());
      std::ranges::copy(elements(rates), values.begin() + ida.model_.rate_slot(0));
      ida.data_.set_time(ida.model_, time);
      if (ida.dynamics_.residuals().compute(elements(result).data())) return true;
      ida.fault_ = values;
      return false;
    });
  }

  // IDA asks for a Jacobian right after the residual at the same point, so the run is at that point.
  // The matrix object is empty: it only tells IDA that the solver is a direct one.
  void attach_linear_solver() {
    matrix_->ops->getid = [](SUNMatrix) { return SUNMATRIX_CUSTOM; };
    matrix_->ops->zero = [](SUNMatrix) { return 0; };
    solver_->content = this;
    solver_->ops->gettype = [](SUNLinearSolver) { return SUNLINEARSOLVER_DIRECT; };
    solver_->ops->solve = [](SUNLinearSolver solver, SUNMatrix, N_Vector result, N_Vector right, double) {
      return callback(solver->content, [&](Ida& ida) {
        std::ranges::copy(elements(right), elements(result).begin());
        if (ida.factored_) ida.dynamics_.jacobian().solve(elements(result).data());
        return ida.factored_;
      });
    };
    if (IDASetLinearSolver(memory_.get(), solver_.get(), matrix_.get()) != IDA_SUCCESS) throw std::bad_alloc();
    IDASetJacFn(memory_.get(), [](double, double rate_factor, N_Vector, N_Vector, N_Vector, SUNMatrix, void* self,
                                  N_Vector, N_Vector, N_Vector) {
      return callback(self, [&](Ida& ida) {
        ida.rate_factor_ = rate_factor;
        return ida.factor();
      });
    });
  }

  void attach_convergence_test() {
    newton_.reset(allocated(SUNNonlinSol_Newton(unknowns_.get(), context_.get())));
    IDASetNonlinearSolver(memory_.get(), newton_.get());
    own_test_ = static_cast<SUNNonlinearSolverContent_Newton>(newton_->content)->CTest;
    const auto test = [](SUNNonlinearSolver, N_Vector total, N_Vector last, double tolerance, N_Vector weights,
                         void* self) {
      return static_cast<Ida*>(self)->test_convergence(total, last, tolerance, weights);
    };
    SUNNonlinSolSetConvTestFn(newton_.get(), test, this);
    if (model_.constraints.empty()) return;
    own_solve_ = std::exchange(newton_->ops->solve, [](SUNNonlinearSolver, N_Vector start, N_Vector correction,
                                                       N_Vector weights, double tolerance, int sets_up, void* memory) {
      Trial trial;
      N_Vector unused = nullptr;
      void* self = nullptr;
      IDAGetNonlinearSystemData(memory, &trial.time, &trial.unknowns, &trial.rates, &unused, &unused, &unused,
                                &trial.rate_factor, &self);
      Ida& solver = *static_cast<Ida*>(self);
      if (++solver.attempts_ > most_plain_attempts || solver.weights_.are_too_loose()) solver.corrector_.engage();
      solver.is_damped_ = solver.corrector_.is_engaged();
      if (!solver.is_damped_) {
        return solver.own_solve_(solver.newton_.get(), start, correction, weights, tolerance,
                                 sets_up != 0 || solver.needs_factors_, memory);
      }
      const int status = callback(self, [&](Ida& ida) { return ida.solve_damped(trial, weights, correction); });
      return status == recoverable ? SUN_NLS_CONV_RECVR : status;
    });
  }

  bool solve_damped(const Trial& trial, N_Vector weights, N_Vector correction) {
    needs_factors_ = factored_ = true;
    data_.set_time(model_, trial.time);
    if (corrector_.solve(elements(trial.unknowns), elements(trial.rates), trial.rate_factor, elements(weights),
                         elements(correction))) {
      const std::span<const double> change = elements(correction);
      if (weights_.norm(change, elements(weights)) > setting_out) expect_motion(change, elements(weights));
      return true;
    }
    if (dynamics_.whole_step().slot_not_finite() != no_slot) fault_ = data_.values;
    return false;
  }

  /// For the `total` correction of the predictor so far, and the `last` part of it.
  int test_convergence(N_Vector total, N_Vector last, double tolerance, N_Vector weights) {
    int iteration = 0;
    SUNNonlinSolGetCurIter(newton_.get(), &iteration);
    const double size = N_VWrmsNorm(last, weights);
    if (iteration == 0) first_correction_ = size;
    if (size == infinity) return SUN_NLS_CONV_RECVR;
    if (iteration > 0 && size * 100 < first_correction_ && size <= rough_correction * N_VWrmsNorm(total, weights)) {
      if (first_correction_ > setting_out) expect_motion(elements(total), elements(weights));
      if (first_correction_ * rough_correction > 1) return 0;
    }
    if (model_.unknown_count == model_.state_count) {
      return own_test_(newton_.get(), total, last, tolerance, weights, memory_.get());
    }
    // IDA accepts a first correction of any size if the iteration converged fast at some earlier step. What that leaves
    // in an algebraic unknown does not shrink with the step, and the error test then fails over and over.
    const double rate = iteration == 0 ? 0.5 : std::pow(size / first_correction_, 1.0 / iteration);
    if (size <= negligible || (rate < 0.9 && size * rate / (1 - rate) <= negligible)) return 0;
    return rate < 0.9 ? SUN_NLS_CONTINUE : SUN_NLS_CONV_RECVR;
  }

  /// The step will be rejected, but it shows the scale of what is coming. IDA's `weights` follow at once.
  void expect_motion(std::span<const double> correction, std::span<double> weights) {
    for (Slot k = 0; k < model_.unknown_count; ++k) {
      const double excess = std::abs(correction[k]) * weights[k] / setting_out;
      if (excess > 1 && weights_.expect(k, expected_share * correction[k])) weights[k] /= excess;
    }
  }

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  ErrorWeights& weights_;
  RunStatistics& statistics_;
  DampedCorrector corrector_;

  Owned<SUNContext> context_ = make_context();
  IdaVector unknowns_ = make_ida_vector(weights_.dead_band(), context_.get());
  IdaVector rates_ = make_ida_vector(weights_.dead_band(), context_.get());
  IdaVector scratch_ = make_ida_vector(weights_.dead_band(), context_.get());
  Owned<SUNMatrix> matrix_{allocated(SUNMatNewEmpty(context_.get())), SUNMatFreeEmpty};
  Owned<SUNLinearSolver> solver_{allocated(SUNLinSolNewEmpty(context_.get())), SUNLinSolFreeEmpty};
  Owned<SUNNonlinearSolver> newton_{nullptr, [](SUNNonlinearSolver done) { SUNNonlinSolFree(done); }};
  Owned<void*> memory_{allocated(IDACreate(context_.get())), [](void* memory) { IDAFree(&memory); }};

  std::vector<Slot> nothing_;
  std::vector<double> start_;  ///< The unknowns and rates at the restart.
  double rate_factor_ = 0;
  double first_step_ = 0;
  double first_correction_ = 0;
  SUNNonlinSolConvTestFn own_test_ = nullptr;  ///< IDA's.
  decltype(newton_->ops->solve) own_solve_ = nullptr;
  int attempts_ = 0;        ///< At the present step.
  bool is_damped_ = false;  ///< The last attempt was.
  int rejected_in_a_row_ = 0;
  int slow_steps_left_ = 0;
  bool needs_factors_ = false;
  bool has_history_ = false;
  bool factored_ = true;
  long failures_seen_ = 0;
  std::optional<std::vector<double>> fault_;  ///< The last trial point of this step at which a residual was not finite.
  std::exception_ptr exception_;
};

}  // namespace

std::unique_ptr<Bdf> Bdf::make(const Integrand& integrand) { return std::make_unique<Ida>(integrand); }

}  // namespace couplet::runtime

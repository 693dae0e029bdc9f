#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/build/routines/recursion.h"
#include "compiler/build/routines/shared_function.h"
#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {

/// Decides how a call comes into the model. Most are inlined, so that the equations can be solved through them. A large
/// function becomes one routine for all its calls, and so does a recursion whose depth depends on the run. A costly
/// call is not expanded again for the same arguments.
class CallSharing {
 public:
  explicit CallSharing(Evaluator& evaluator)
      : evaluator_(evaluator), build_(evaluator.build), report_(evaluator.report), algebra_(evaluator.algebra) {}

  /// `given` has an argument or null for each input.
  std::vector<Typed> call(Class& function, std::span<Element* const> inputs, std::span<const Typed* const> given,
                          SourceSpan span);

  /// How many calls of it are being expanded.
  [[nodiscard]] std::size_t depth_in(const Class& function) const;
  /// For what no other call may stand in for: an effect, a new object, or a warning.
  void note_effect() { ++effects_; }

 private:
  using Key = std::vector<std::uint64_t>;
  struct Call {
    Class& function;
    std::span<Element* const> inputs;
    std::span<const Typed* const> given;
    SourceSpan span;
  };
  struct Remembered {
    std::vector<Typed> results;
    std::vector<Assertion> checks;
  };
  struct Function {
    bool is_large = false;
    bool is_worth_skipping = false;
    bool needs_inlining = false;
    std::map<Key, Remembered> calls;                               // only the costly ones
    std::map<Key, std::optional<build::SharedFunction>> routines;  // by the form of the arguments
  };
  struct Active {
    const Class* function;
    const build::Guard* guard;
    build::Recursion* recursion = nullptr;
  };

  Key key_of(const Call& call, bool is_form);
  Value tuple_of(std::span<const Value> values, SourceSpan span);
  Value arguments_of(const Call& call);
  std::vector<Typed> results_of(const Call& call, const Value& tuple);
  Value inlined(const Call& call, std::span<const Value> arguments, build::Recursion* recursion = nullptr);
  std::vector<Typed> inlined(const Call& call, build::Recursion* recursion = nullptr);
  std::vector<Typed> expand(const Call& call, Function& known);
  std::optional<std::vector<Typed>> as_routine(const Call& call, Function& known);
  std::optional<std::vector<Typed>> as_recursion(const Call& call, Function& known);

  Evaluator& evaluator_;
  build::ModelBuilder& build_;
  Reporter& report_;
  build::Algebra& algebra_;
  std::unordered_map<const Class*, Function> functions_;
  std::vector<Active> active_;
  std::size_t effects_ = 0;
  bool is_in_shared_body_ = false;
};

}  // namespace couplet::modelica

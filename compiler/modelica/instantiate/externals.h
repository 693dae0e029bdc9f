#pragma once

#include <map>

#include "compiler/build/routines/external_call.h"
#include "compiler/modelica/external/c_function.h"
#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {

/// Calls functions that have an `external` clause.
class Externals {
 public:
  explicit Externals(Evaluator& evaluator)
      : evaluator_(evaluator), report_(evaluator.report), algebra_(evaluator.algebra) {}

  /// Gives the outputs of the present activation their values. `body` has the clause.
  void call(Class& function, Frame& body, SourceSpan span);

 private:
  /// As a record's type, it is that of the objects which the function makes.
  struct Compiled : build::RecordType {
    build::ExternalFunction function;
  };
  class Call;

  CSources sources_of(const Frame& body);
  void add_destructor(const Class& object, CFunction& function, SourceSpan span);
  std::function<Value(std::span<const Value>)> derivative_of(Frame& body, const Call& call);

  Evaluator& evaluator_;
  Reporter& report_;
  build::Algebra& algebra_;
  std::map<const syntax::External*, Compiled> compiled_;
  std::map<ExprId, ExprId> last_effects_;  // by the branch of a `when`, whose impure calls keep their order
  int order_ = 0;                          // of the declared derivative that is being built
};

}  // namespace couplet::modelica

#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/build/routines/open_routine.h"

namespace couplet::build {

/// A function whose body is expanded once, as a routine, for all calls whose arguments have the same form and the same
/// constants. It runs only where its guards hold. No comparison in it causes an event.
class SharedFunction {
 public:
  using Body = std::function<Value(const Value& arguments)>;

  SharedFunction(ModelBuilder& builder, std::string_view name, const Value& arguments, const Body& body,
                 SourceSpan span);

  /// Under the present guards.
  [[nodiscard]] Value call(const Value& arguments, SourceSpan span) const;

 private:
  /// Where one number of the result comes from.
  struct Source {
    enum class Kind : std::uint8_t { constant, argument, result };
    Kind kind;
    std::size_t place = 0;
  };

  ModelBuilder& builder_;
  Value result_;  // only its form and its constants count
  std::vector<Source> sources_;
  std::vector<ExprId> captured_;
  std::vector<Check> checks_;
  ExprId table_{};
};

}  // namespace couplet::build

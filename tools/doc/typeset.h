#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/syntax/tree.h"

namespace couplet::doc {

/// Sets expressions as mathematics, in MathML: quotients and derivatives as fractions, choices as cases, arrays as
/// matrices. It keeps the order of operands and every bracket that the notation does not make needless.
class Typesetter {
 public:
  /// `time` is written t, unless something else has that name.
  explicit Typesetter(bool t_is_free) : t_is_free_(t_is_free) {}

  [[nodiscard]] std::string expression(const syntax::Expr& expr) const;
  /// The terms of a sum, each with the sign before it, so that a line can break between them. Otherwise one piece.
  [[nodiscard]] std::vector<std::string> terms(const syntax::Expr& expr) const;
  [[nodiscard]] std::string call(const syntax::Call& call) const;
  [[nodiscard]] std::string generators(syntax::List<syntax::Generator> generators) const;
  /// `phi` is φ, and `w_rel` has a subscript.
  [[nodiscard]] std::string name(std::string_view text) const;

 private:
  [[nodiscard]] std::string operand(const syntax::Expr& expr) const;
  [[nodiscard]] std::string base(const syntax::Expr& expr) const;
  [[nodiscard]] std::string list(syntax::List<const syntax::Expr*> items) const;
  [[nodiscard]] std::string reference(const syntax::Reference& reference) const;
  [[nodiscard]] std::string chain(const syntax::Chain& chain) const;
  [[nodiscard]] std::string product(const syntax::Chain& chain) const;
  [[nodiscard]] std::string cases(syntax::List<syntax::Conditional::Arm> arms, const syntax::Expr& otherwise) const;
  [[nodiscard]] std::string array(const syntax::Array& array) const;
  [[nodiscard]] std::string derivative(const syntax::Expr& argument) const;
  [[nodiscard]] std::string notation(std::string_view function, const syntax::Expr& argument) const;

  bool t_is_free_;
};

}  // namespace couplet::doc

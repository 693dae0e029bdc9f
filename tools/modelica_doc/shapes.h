#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "tools/modelica_doc/catalog.h"

/// The graphical primitives of chapter 18 of the specification, as SVG. Only what is written as a literal is read.
namespace couplet::modelica_doc {

struct Place {
  double x = 0;
  double y = 0;
};

/// An affine map. `a * b` applies `b` first.
struct Transform {
  double xx = 1, xy = 0, yx = 0, yy = 1;
  Place shift;

  static Transform turn(double degrees, Place origin);
  Place operator()(Place at) const;
  Transform operator*(const Transform& first) const;
};

struct Extent {
  Place first{-100, -100};
  Place second{100, 100};

  [[nodiscard]] Place centre() const { return {(first.x + second.x) / 2, (first.y + second.y) / 2}; }
  /// Takes this to the other, corner by corner.
  [[nodiscard]] Transform onto(const Extent& other) const;
};

/// The named arguments of a primitive or of an annotation.
class Attributes {
 public:
  explicit Attributes(const syntax::Expr& call) : call_(&call) {}
  explicit Attributes(const syntax::Modification* modification) : modification_(modification) {}

  /// Of a `DynamicSelect`, what holds before a run. Null if it is not given.
  [[nodiscard]] const syntax::Expr* operator[](std::string_view name) const;
  [[nodiscard]] double number(std::string_view name, double otherwise) const;
  /// All numbers of an array, at any depth.
  [[nodiscard]] std::vector<double> numbers(std::string_view name) const;
  [[nodiscard]] Extent extent(const Extent& otherwise = {}) const;
  /// The name of a literal, or empty.
  [[nodiscard]] std::string_view choice(std::string_view name) const;
  /// What `origin` and `rotation` say.
  [[nodiscard]] Transform own_axes() const;

 private:
  const syntax::Expr* call_ = nullptr;
  const syntax::Modification* modification_ = nullptr;
};

/// A picture under way, with y downwards.
struct Canvas {
  std::string markup;
  Extent bounds;  ///< Its first corner is the lesser.

  void include(Place at);
};

/// `fill_in` gives what a text's `%name` and the like stand for. A kind that is not known draws nothing.
void draw_shape(Catalog& catalog, std::string_view kind, const Attributes& given, const Transform& around,
                const std::function<std::string(std::string_view)>& fill_in, Canvas& canvas);

}  // namespace couplet::modelica_doc

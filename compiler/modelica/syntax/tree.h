#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/support/arena.h"
#include "compiler/support/operators.h"
#include "compiler/support/source_span.h"
#include "compiler/support/symbols.h"

/// The syntax tree of Modelica 3.6. It lives in an `Arena`, and its texts are views of the source.
namespace couplet::modelica::syntax {

template <class T>
using List = std::span<const T>;

struct Expr;
struct Class;
struct Element;
struct Modification;

struct Identifier {
  Symbol symbol = no_id<Symbol>;
  std::string_view text;
  SourceSpan span;
};

/// `a[1].b`, and also the name of a class.
struct Reference {
  struct Part {
    Identifier name;
    List<const Expr*> subscripts;
  };
  List<Part> parts;
  SourceSpan span;
  bool is_global = false;  ///< It begins with a dot.

  /// The name, if that is all there is to it; otherwise empty.
  [[nodiscard]] std::string_view plain_name() const {
    return parts.size() == 1 && parts[0].subscripts.empty() ? parts[0].name.text : std::string_view();
  }
};

struct Iterator {
  Identifier index;
  const Expr* range = nullptr;  ///< Null if the arrays that the index subscripts decide it.
};

struct NamedArgument {
  Identifier name;
  const Expr* value = nullptr;
};

struct Expr {
  enum class Kind : std::uint8_t {
    integer,
    real,
    boolean,
    string,
    reference,
    call,          ///< With `iterators` it is a reduction of its one operand.
    partial_call,  ///< `function f(a = 1)`
    unary,         ///< Has one of `operators`.
    chain,         ///< Operands of one precedence, from the left, with `operators` between them.
    conditional,   ///< Conditions and their values in turn, and then the value after `else`.
    range,         ///< The first, perhaps the step, and the last.
    array,         ///< `{a, b}`, or with `iterators` a comprehension.
    matrix,        ///< `[a, b; c, d]`. Its operands are rows.
    row,
    tuple,        ///< `(a, , b)`. An operand that is left out is null.
    subscripted,  ///< `(a)[i]`. The subscripts follow the first operand.
    colon,
    end,
    given,  ///< Not in any text: a value that Dyad passes.
  };
  Kind kind{};
  SourceSpan span;
  double number = 0;
  std::string_view text;
  const Reference* reference = nullptr;  ///< Also the name in a call.
  List<const Expr*> operands;
  List<Operator> operators;
  List<NamedArgument> named;
  List<Iterator> iterators;
};

/// An equation or a statement.
struct Clause {
  enum class Kind : std::uint8_t { equality, assignment, call, connect, if_, for_, while_, when, break_, return_ };
  struct Branch {
    const Expr* condition = nullptr;  ///< Null after `else`, and in a `for`.
    List<Clause> body;
  };
  Kind kind{};
  bool has_connect = false;  ///< It is or holds a `connect`, or a call of `Connections`.
  SourceSpan span;
  const Expr* left = nullptr;
  const Expr* right = nullptr;  ///< Also a call.
  List<Branch> branches;
  List<Iterator> iterators;
  const Modification* annotation = nullptr;
};

struct Section {
  bool is_algorithm = false;
  bool is_initial = false;
  SourceSpan span;  ///< Of its keyword.
  List<Clause> clauses;
};

/// In ascending order.
enum class Variability : std::uint8_t { constant, parameter, discrete, continuous };
enum class Direction : std::uint8_t { none, input, output };
enum class Flow : std::uint8_t { none, flow, stream };

struct Prefixes {
  Variability variability = Variability::continuous;
  Direction direction = Direction::none;
  Flow flow = Flow::none;
};

/// One item in the parentheses of a modification. `a.b = 1` is read as `a(b = 1)`.
struct Argument {
  Identifier name;
  bool is_each = false;
  bool is_final = false;
  const Modification* modification = nullptr;
  const Element* redeclaration = nullptr;
};

struct Modification {
  List<Argument> arguments;
  const Expr* value = nullptr;
  bool removes_value = false;  ///< `= break`
  SourceSpan span;
};

/// A component, a class or an `extends` clause.
struct Element {
  enum class Kind : std::uint8_t { component, class_, extends };
  Kind kind{};
  Prefixes prefixes;
  bool is_protected = false;
  bool is_redeclare = false;
  bool is_replaceable = false;
  bool is_final = false;
  bool is_inner = false;
  bool is_outer = false;
  Identifier name;
  SourceSpan span;
  const Reference* type = nullptr;  ///< Of a component, or the base.
  List<const Expr*> dimensions;     ///< Those after the name, and then those after the type.
  const Modification* modification = nullptr;
  const Expr* condition = nullptr;
  const Reference* constraint = nullptr;
  const Modification* constraint_modification = nullptr;
  std::string_view description;
  const Modification* annotation = nullptr;
  const Class* definition = nullptr;  ///< Null for a class that is in a file of its own, which `path` names.
  std::string_view path;
};

struct Import {
  Identifier name;  ///< By which it is known. Without a symbol, all the package's names are.
  Reference path;
};

struct External {
  std::string_view language;  ///< Empty if it is not stated.
  Identifier function;        ///< Without a symbol if no call is written.
  const Expr* result = nullptr;
  List<const Expr*> arguments;
  const Modification* annotation = nullptr;
  SourceSpan span;
};

enum class Restriction : std::uint8_t {
  class_,
  model,
  record,
  block,
  connector,
  type,
  package,
  function,
  operator_,
};

struct Class {
  enum class Form : std::uint8_t {
    long_,
    short_,   ///< `type A = B(...)`, with `base`.
    extends,  ///< `model extends A(...) ... end A`, with `base`, which has no type.
    enumeration,
    derivative,  ///< `function f = der(g, x)`
  };
  struct Entry {
    Symbol symbol;
    std::uint32_t element;
  };

  Identifier name;
  Restriction restriction{};
  Form form{};
  bool is_partial = false;
  bool is_encapsulated = false;
  bool is_expandable = false;
  bool is_operator = false;  ///< An operator record or an operator function.
  bool is_pure = false;      ///< As it says itself.
  bool is_impure = false;
  SourceSpan span;
  std::string_view description;
  const Element* base = nullptr;
  List<Element> elements;
  List<Entry> index;  ///< The named elements, by symbol.
  List<Import> imports;
  List<Section> sections;
  List<Identifier> literals;
  const External* external = nullptr;
  const Modification* annotation = nullptr;
  std::string_view folder;  ///< Of its file.
};

/// Which annotations the tree has. Most of a library's text is documentation and graphics, which a run passes over.
enum class Annotations : std::uint8_t { for_simulation, for_pages };

struct File {
  const Reference* within = nullptr;
  List<Element> classes;
};

inline constexpr std::uint32_t no_element = UINT32_MAX;

[[nodiscard]] List<Class::Entry> index_elements(List<Element> elements, Arena& arena);
/// The place among the class's own elements of the first with that name, or `no_element`.
[[nodiscard]] std::uint32_t find_element(const Class& owner, Symbol symbol);
/// Null if there is none of that name, or no modification.
[[nodiscard]] const Modification* find_argument(const Modification* modification, std::string_view name);
/// The value of that argument, or null.
[[nodiscard]] const Expr* find_value(const Modification* modification, std::string_view name);
/// "model", "connector"
[[nodiscard]] std::string_view keyword(Restriction restriction);

}  // namespace couplet::modelica::syntax

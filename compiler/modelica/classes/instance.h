#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/build/values/value.h"
#include "compiler/flat/name_tree.h"
#include "compiler/modelica/syntax/tree.h"

/// The instance tree of section 5.6 of the specification. All of it is made on demand.
namespace couplet::modelica {

using build::Kind;
using build::Shape;
using build::Value;
using syntax::Direction;
using syntax::Flow;
using syntax::Restriction;
using syntax::Variability;

struct Class;
struct Element;
struct Frame;
struct Instance;

enum class Progress : std::uint8_t { waiting, under_way, ready, failed };

/// One step from the value that a modifier gives to the part of it that is meant: an element of an array of components,
/// or a field of a record.
struct Selector {
  const Selector* previous = nullptr;
  const syntax::Identifier* field = nullptr;
  std::uint32_t index = 0;  ///< From 0.
  std::uint32_t extent = 0;
};

/// What one piece of text sets on an element.
struct Layer {
  const syntax::Modification* modification = nullptr;  ///< Only its arguments count here.
  const syntax::Expr* value = nullptr;
  const syntax::Element* redeclaration = nullptr;
  Frame* scope = nullptr;
  const Selector* selectors = nullptr;
  const void* source = nullptr;  ///< The outermost modification that it is part of.
  SourceSpan span;
  bool is_final = false;
  bool is_of_class = false;   ///< It modifies a class, and so counts for each element of an array alike.
  bool is_from_type = false;  ///< It is part of such a modifier.
  bool is_part = false;       ///< Its value is a field of one that is given to a whole record.
  bool removes_value = false;
  bool has_elements = false;  ///< It stands for the `redeclare` elements of its scope.
};
/// Outermost first.
using Layers = std::span<const Layer>;

struct Dimension {
  const syntax::Expr* extent;
  Frame* scope;
};

enum class Base : std::uint8_t { real, integer, boolean, string, enumeration, object, function, structured };

/// A class, with the scope that it was found in and its modifiers, followed through its short definitions.
struct Class {
  const syntax::Class* definition = nullptr;
  Frame* enclosing = nullptr;
  Class* replaced = nullptr;  ///< The base of `model extends M`.

  Base base = Base::structured;
  Restriction restriction = Restriction::type;
  Direction direction = Direction::none;
  bool is_partial = false;
  bool is_expandable = false;
  Class* body = nullptr;  ///< The long definition that it ends in. Null for a predefined type.
  const syntax::Class* enumeration = nullptr;
  Layers layers;
  std::span<const Dimension> dimensions;

  Instance* prototype = nullptr;
  const build::RecordType* record_type = nullptr;
  std::string_view name;

  [[nodiscard]] bool is_connector() const { return restriction == Restriction::connector; }
};

/// A component or a class in an instance.
struct Element {
  const syntax::Element* written = nullptr;
  Frame* frame = nullptr;   ///< Null at the top level.
  Element* same = nullptr;  ///< An earlier element of this name, which stands for it.
  Element* twin = nullptr;  ///< A later element of this name, which sets further attributes.
  std::uint32_t slot = 0;   ///< Its place among the instance's components.

  // Once it is resolved: what the modifiers and redeclarations make of it.
  Progress resolution = Progress::waiting;
  bool is_inner = false;
  bool is_outer = false;
  bool is_final = false;
  syntax::Prefixes prefixes;  ///< With those of its type and of the components around it.
  const syntax::Element* declaration = nullptr;
  Class* type = nullptr;  ///< Of a class, itself.
  Layers layers;          ///< With those of its type.
  std::span<const Dimension> dimensions;
  Element* inner = nullptr;  ///< What an `outer` refers to, once it is known.

  // Of a component, each once it is needed.
  Progress presence = Progress::waiting;
  Progress sizing = Progress::waiting;
  Progress valuation = Progress::waiting;
  bool exists = true;
  bool is_found_at_start = false;  ///< A parameter that initialization finds, in part or in whole.
  Shape shape;
  Value value;

  [[nodiscard]] bool is_class() const { return written->kind == syntax::Element::Kind::class_; }
  [[nodiscard]] const syntax::Identifier& name() const { return written->name; }
  [[nodiscard]] bool is_protected() const;
  [[nodiscard]] Instance& owner() const;
};

/// The part of an instance that one class definition gives. Names in that definition are looked up from here.
struct Frame {
  Instance* instance = nullptr;
  const syntax::Class* definition = nullptr;
  Frame* enclosing = nullptr;
  Layers layers;
  std::span<Element> elements;  ///< One for each of the definition's.
  std::span<Frame*> bases;      ///< Null until made, and for a base that is a predefined type.
  bool is_protected = false;
  bool is_repeated = false;  ///< The instance has inherited this definition before.
};

/// A component's members, or those of a class in which names are looked up.
struct Instance : build::Object {
  Class* type = nullptr;
  Instance* parent = nullptr;
  Element* element = nullptr;  ///< Null for the model, and for a class.
  bool is_in_model = false;    ///< Otherwise only its constants have values.
  syntax::Prefixes prefixes;   ///< What it passes on to its components.
  std::uint16_t depth = 0;
  NameId name{};
  SourceSpan declaration;
  std::vector<Frame*> frames;        ///< Each before its bases.
  std::vector<Element*> components;  ///< In the order of their declarations.
  Class* predefined_base = nullptr;
  Layers base_layers;  ///< On that base.

  [[nodiscard]] Frame& top() const { return *frames[0]; }
  /// Itself, or the model or block that a record or a connector belongs to.
  [[nodiscard]] const Instance& component() const {
    const bool is_data = type->is_connector() || type->restriction == Restriction::record;
    return is_data && parent != nullptr && element != nullptr ? parent->component() : *this;
  }
};

inline bool Element::is_protected() const { return written->is_protected || (frame != nullptr && frame->is_protected); }
inline Instance& Element::owner() const { return *frame->instance; }

/// The value must be of `Kind::instance`.
[[nodiscard]] inline Instance& instance_of(const Value& value) { return static_cast<Instance&>(*value.instance); }

}  // namespace couplet::modelica

#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "compiler/build/builtins/builtin.h"
#include "compiler/dyad/classes/class.h"

namespace couplet::dyad {

using build::Algebra;
using build::Array;
using build::Builtin;
using build::ClockId;
using build::Kind;
using build::ModelBuilder;
using build::Pool;
using build::Purpose;
using build::Record;
using build::Shape;
using build::Value;

struct Instance;

/// A loop's index or a function's local name, linked to the one bound before it.
struct Local {
  Symbol symbol{};
  Value value;
  const Local* previous = nullptr;
  ExprId is_set = ExprGraph::one;   ///< Whether it has a value, if only some branches of a function assign it.
  mutable std::uint32_t reads = 0;  ///< Tells whether an expression has depended on it.
};

/// Where an expression is read.
struct Scope {
  const Namespace* names = nullptr;
  Instance* instance = nullptr;  ///< Null in a function or a type.
  const Local* locals = nullptr;
};

/// One modifier that applies to a member, with the instance in which its expressions are read.
struct Layer {
  const Modifier* modifier = nullptr;
  Instance* instance = nullptr;
  const Local* locals = nullptr;

  [[nodiscard]] Scope scope() const { return {modifier->scope, instance, locals}; }
};
/// All that modifies one member or instance, outermost first.
using Layers = std::span<const Layer>;

/// One member of one instance.
struct MemberState {
  enum class Progress : std::uint8_t { undeclared, declaring, ready, failed, unresolved };
  Value value;
  Progress progress = Progress::undeclared;
};

/// One component or connector of the model.
struct Instance : build::Object {
  const Class* type = nullptr;
  const Instance* parent = nullptr;
  MemberState* members = nullptr;  ///< One for each member of the class.
  Layers layers;
  SourceSpan declaration;
  NameId name{};
  build::Object* foreign = nullptr;  ///< Of a proxy: the Modelica instance.
  std::uint16_t depth = 0;           ///< The model has 1.
  bool is_stand_in =
      false;  ///< It stands for an optional `outer` that the model lacks. Its parameters have their defaults.

  /// Itself, or the component that a connector belongs to.
  [[nodiscard]] const Instance& component() const {
    return type->is_connector() && parent != nullptr ? parent->component() : *this;
  }
  [[nodiscard]] Reporter::Place place() const { return {name, declaration, {}}; }
};

/// The value must be of `Kind::instance`.
[[nodiscard]] inline Instance& instance_of(const Value& value) { return static_cast<Instance&>(*value.instance); }
[[nodiscard]] inline const RecordClass& class_of(const Record& record) {
  return static_cast<const RecordClass&>(*record.type);
}

/// `motor.coil.R`
[[nodiscard]] std::string name_of(const NameTree& names, const Instance& instance, const Member& member);

/// The instance at or around this one that the modeller placed: a library's own subcomponents stay out of messages.
[[nodiscard]] const Instance& placed_part(const Instance& instance);

}  // namespace couplet::dyad

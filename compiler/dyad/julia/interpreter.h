#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compiler/build/model_builder.h"
#include "compiler/dyad/classes/class.h"
#include "compiler/dyad/julia/translate.h"

namespace couplet::julia {

using build::Kind;
using build::Value;
using Values = std::vector<Value>;

/// Dyad has only the first. Texts of different types are never equal.
enum class TextType : std::uint8_t { string, symbol, character };

struct Arguments {
  SourceSpan span;  ///< Of the call.
  Values positional;
  std::vector<std::pair<std::string_view, Value>> keywords;
  IntegerMask integers = 0;
};

/// The type of a record that only Julia has: a struct, a named tuple, a function or `nothing`.
struct RecordType : dyad::RecordClass {
  const Binding* structure = nullptr;  ///< If it is a struct.
  Meaning function;                    ///< If it is a function or a type. Its fields are then the captures.
};

/// Runs the Julia helpers of libraries while a model is flattened. Each method that is called is parsed and translated
/// once, and Dyad's evaluator executes it like any `function`. This class carries out the operations in it.
///
/// All numbers are doubles. Whatever might differ from Julia is refused, as a name that cannot be resolved is: the
/// error comes only if the model needs the value.
class Interpreter {
 public:
  /// Dyad's evaluator.
  struct Host {
    /// Executes a function with one value for each parameter. An absent one takes its default.
    std::function<Value(const Definition&, std::span<const Value>, SourceSpan)> run;
    /// Calls a value of `Kind::function`.
    std::function<Value(const Value&, std::span<const Value>, SourceSpan)> call;
  };

  Interpreter(Workspace& libraries, build::ModelBuilder& model, Host host);

  // For Dyad's side. In the results, a vector of vectors has become a matrix.

  /// What the start of a dotted name means in the Julia code of the folder's library, or of the one that it names.
  /// Null if nothing. The first question about a library reads its files.
  const Binding* find(syntax::List<syntax::Identifier> parts, const Namespace& from, std::size_t& parts_used);
  /// A sentence, after a full stop, on what could not be read in the library's Julia files; else empty.
  [[nodiscard]] std::string describe_damage(const Library& library) const;
  Value call_from_model(const Value& function, std::string_view name, const Arguments& arguments);
  Value constant_for_model(const Binding& helper, SourceSpan span);

  /// The scope of all translated methods. They look nothing up, and each call in their expressions is an operation.
  [[nodiscard]] const Namespace& folder() const { return no_folder_; }
  Value operate(const syntax::Call& call, std::span<const Value> operands, SourceSpan span);
  /// The name of the function that uses up a comprehension in this operation; may be empty.
  [[nodiscard]] std::string_view reduction_of(const syntax::Call& call) const {
    return translation_.operations.at(call.callee.parts.data()).reduction;
  }

  // For the functions of `Base`.

  Value apply(const Value& function, const Arguments& arguments);
  Value function_value(Meaning meaning, std::span<const Value> captures = {});
  /// Null for a record of Dyad's, and for any other value.
  [[nodiscard]] const RecordType* type_of(const Value& value) const;
  /// Checks the depth of values inside one another, which several passes recurse over.
  Value container(Kind kind, const build::Shape& shape, std::span<const Value> elements, SourceSpan span);
  Value string(std::string_view text, SourceSpan span, TextType type = TextType::string);
  [[nodiscard]] TextType text_type(const Value& text) const;
  [[nodiscard]] bool is_nothing(const Value& value) const {
    return value.kind == Kind::record && value.record == nothing.record;
  }
  [[noreturn]] void refuse(const Refusal& refusal);

  Workspace& workspace;
  build::ModelBuilder& builder;
  Value nothing;
  /// For each array that has grown, how many elements fit where they are.
  std::unordered_map<const Value*, std::size_t> capacities;

 private:
  /// A binding, parsed.
  struct Entity {
    std::deque<Form> forms;
    std::deque<Method> methods;
    const RecordType* type = nullptr;  ///< Of a struct.
    const Form* supertype = nullptr;   ///< If a type has one.
    std::optional<Value> value;        ///< Of a constant, once it is known.
  };
  enum class Fit : std::uint8_t { no, maybe, yes };
  struct Match {
    Fit fit = Fit::no;
    std::size_t depth = 0;  ///< Of the type below `Any`.
  };

  // interpreter.cpp
  Value constant(const Binding& binding, SourceSpan span);
  Value call(const Meaning& meaning, std::span<const Value> captures, const Arguments& arguments);
  Value run(const Method& method, std::span<const Value> captures, const Arguments& arguments);
  Value for_model(const Value& value, SourceSpan span);

  // entities.cpp
  Entity& entity_of(const Binding& binding);
  void parse_structure(const Binding& binding, Entity& entity);
  RecordType& new_type(std::string name, const std::vector<std::string>& fields);
  Value record(const RecordType& type, std::span<const Value> fields, SourceSpan span);
  std::size_t depth_of(const Value& value, SourceSpan span);

  // conversions.cpp
  Value converted(const Value& value, const Form* type, SourceSpan span);
  /// `given` is all that the call could have passed on.
  Value converted_result(const Value& result, const Form* type, std::span<const Value> given, SourceSpan span);

  // dispatch.cpp
  /// Null if the call is for the function that the binding extends.
  const Method* dispatch(const Binding& binding, const Arguments& arguments);
  Match match(const Value& value, const Form* type, const Method& method);
  Match match_own_type(const Value& value, const Binding& type);
  [[noreturn]] void fail_no_method(std::string_view name, const Arguments& arguments);

  Host host_;
  Translation translation_;
  std::string_view outermost_;  // the helper that the model has called
  std::size_t open_calls_ = 0;
  std::map<const Library*, Package> packages_;
  std::unordered_map<const Binding*, Entity> entities_;
  std::map<std::pair<const Method*, IntegerMask>, Definition> definitions_;
  std::deque<RecordType> types_;
  std::map<Meaning, const RecordType*> function_types_;
  std::map<std::vector<std::string>, const RecordType*> named_tuples_;
  std::unordered_map<const StringLiteral*, TextType> text_types_;  // of those that are no strings
  Library no_library_;
  Namespace no_folder_{&no_library_};
  syntax::Definition no_node_;
  Definition no_definition_{&no_node_, &no_folder_};  // of all `types_`, which tells them from Dyad's
};

}  // namespace couplet::julia

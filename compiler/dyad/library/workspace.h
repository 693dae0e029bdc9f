#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/syntax/tree.h"
#include "compiler/support/diagnostics.h"
#include "compiler/support/source_files.h"
#include "compiler/support/symbols.h"

namespace couplet {

namespace modelica {
class Libraries;
namespace syntax {
struct Class;
}
}  // namespace modelica

/// The generations of Dyad, which differ in a few defaults and in how `initial` relations combine.
enum class Dialect : std::uint8_t {
  a,  ///< A library that states no `kernel`.
  b,  ///< `kernel` below 3.
  c,  ///< `kernel` 3 or later, and files outside any library.
};

/// A folder with `Project.toml` and `dyad/`. Files outside any library form one with no name.
struct Library {
  std::string name;
  std::string root;    ///< The folder of `Project.toml`, or of the loose files.
  std::string kernel;  ///< `[dyad] kernel`, or empty.
  Dialect dialect = Dialect::c;
  bool is_strict = false;  ///< `[couplet] strict`: it is checked like files outside any library.
};

/// The definitions of one folder.
struct Namespace {
  const Library* library = nullptr;
  std::string name;  ///< From the library's root: `Plant.Wet`. Empty outside any library.
};

/// There is one object for each definition, so pointers can be compared and used as keys.
struct Definition {
  const syntax::Definition* node = nullptr;
  const Namespace* scope = nullptr;  ///< Where the names that it uses are resolved.
  const syntax::File* file = nullptr;
  /// It stands for something of Modelica's, by that full name. Its `node` then has only a name and a kind.
  bool is_modelica = false;
  const modelica::syntax::Class* modelica_class = nullptr;  ///< If it is in the path.

  [[nodiscard]] const Library& library() const { return *scope->library; }
  /// `Plant.Wet.Pump`
  [[nodiscard]] std::string full_name() const;
};

struct WorkspaceOptions {
  std::string path;                         ///< A `.dyad` or `.mo` file, a folder of either, or a library.
  std::vector<std::string> library_paths;   ///< Each a library or a folder of libraries; the first of a name wins.
  std::string bundled_libraries;            ///< The `stdlib` folder; it comes after all others.
  std::vector<std::string> modelica_paths;  ///< These come after the others, and hold only Modelica.
};

/// The outcome of looking for a definition at the start of a dotted name.
struct Lookup {
  const Definition* definition = nullptr;
  std::size_t parts_used = 0;  ///< For `Lib.Start.Cold` that is 2: the enum, which the caller looks into.
  /// With no definition: the name is there but unusable (a syntax error, a duplicate), and that has been reported.
  bool failed = false;
};

/// The files that the user named and the libraries that they can see. All that it returns lives as long as it does.
///
/// A folder is read when a name is first sought in it, and a file is parsed only if it may define that name. So the
/// cost follows what a model uses, and a syntax error stops only the models that need its file.
/// The bundled libraries cost less still: a file of theirs that begins with a capital, `Body.dyad`, is opened only for
/// names that begin with `Body`, and so must define no others; and each definition must begin in the first column.
/// An import holds for all files of its folder.
/// `Real`, `Integer`, `Boolean`, `String` and `Native` are not definitions: the caller knows them.
class Workspace {
 public:
  /// Fails if a path holds nothing of use. `files` and `diags` must outlive it; `files` may have the path's text.
  [[nodiscard]] static std::optional<Workspace> open(const WorkspaceOptions& options, SourceFiles& files,
                                                     Diagnostics& diags);
  /// As for one file outside any library, called `label`, whose text is at hand. `bundled_libraries` may be empty.
  [[nodiscard]] static Workspace of_text(std::string label, std::string text, const std::string& bundled_libraries,
                                         SourceFiles& files, Diagnostics& diags);
  Workspace(Workspace&& other) noexcept;
  Workspace& operator=(Workspace&& other) noexcept;
  ~Workspace();

  /// Parses all files of the path, and reports their syntax errors and duplicates. Returns the definitions of those
  /// without errors, ordered by file and line.
  std::vector<const Definition*> definitions();
  /// The definition itself and, if it is a Modelica package, all that it holds.
  std::vector<const Definition*> definitions_in(const Definition& outer);
  /// Parses all files of the path, and reports only their syntax errors. Returns how many files there are.
  std::size_t check_syntax();
  /// The definition that a command line names: bare, in full, or by any tail of its full name that is unique in the
  /// path. Failing that, whatever the name means from inside the path. Null after reporting why there is none.
  const Definition* select(std::string_view name);

  /// Seeks the first part in `from`, its imports and the base library, then among the libraries' names.
  /// Does not report a name that is merely absent.
  Lookup lookup(syntax::List<syntax::Identifier> parts, const Namespace& from);
  /// The definition that the whole name means. Null after reporting why there is none, with a suggestion.
  const Definition* resolve(const syntax::Name& name, const Namespace& from);
  /// The names that a bare name may mean in `from`, to make suggestions from.
  std::vector<std::string_view> visible_names(const Namespace& from);

  /// From now on, notes which definitions are looked up on behalf of this one.
  void follow_uses(const Definition& root);
  /// Whether uses are being followed, and none has led to the definition that holds this text.
  [[nodiscard]] bool is_unused(SourceSpan span) const;

  /// Whether this text is in one of the bundled libraries.
  [[nodiscard]] bool is_bundled(SourceSpan span) const;
  /// Null if there is none of that name.
  const Library* library(std::string_view name);
  /// A file that is not Dyad source, read at most once. Null after reporting to `diags` why it cannot be read.
  const SourceFile* load_data(const std::string& path, Diagnostics& diags);

  /// The values in a TOML or JSON file, as modifications. Empty after reporting what is wrong with it.
  std::optional<syntax::List<syntax::Modification>> read_modifications(const SourceFile& file);

  /// Parses text from the command line as a file called `label`. Null after an error.
  const syntax::Expr* parse_expression(std::string label, std::string text);

  /// Whether the path holds Modelica.
  [[nodiscard]] bool is_modelica() const;
  modelica::Libraries& modelica();
  /// For a name that is not Dyad's: what stands for it if it begins with a Modelica library or file, or else null.
  const Definition* modelica_definition(syntax::List<syntax::Identifier> parts);

  Symbols& symbols();
  [[nodiscard]] const SourceFiles& files() const;

 private:
  struct State;
  explicit Workspace(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace couplet

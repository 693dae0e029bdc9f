#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/flatten.h"
#include "include/couplet/settings.h"
#include "tools/api/data_files.h"
#include "tools/couplet/commands.h"

/// The flags that several commands share. Each value is checked on its own; see docs/command-line.md.
namespace couplet::cli {

/// The options of every command that reads models.
struct Options {
  std::string path;
  std::string name;
  std::vector<std::string> library_paths;
  std::vector<Override> overrides;
  bool strict = false;
  bool stats = false;
};

/// The options of every command that solves a model.
struct RunOptions : Options, Settings {
  std::vector<std::string> outputs;
  DataFiles data;
};

inline constexpr std::string_view name_of_model = "The component or analysis, unless there is one obvious choice";

/// PATH, NAME, -L and --strict.
void add_source(Flags& flags, Options& options, std::string_view meaning_of_name);
/// Those, --set and --stats.
void add_model(Flags& flags, Options& options, std::string_view meaning_of_name = name_of_model);
/// --start and --stop.
void add_span(Flags& flags, RunOptions& options);
/// --rtol and --atol; `tight` for the defaults of a steady state.
void add_tolerances(Flags& flags, RunOptions& options, bool tight = false);
/// --points and --times. A file of times is left for `read_data_files`.
void add_rows(Flags& flags, RunOptions& options);
/// --input and --interpolation.
void add_inputs(Flags& flags, DataFiles& files);
/// --column, --time-format and --decimal.
void add_table_format(Flags& flags, TableFormat& format);
/// Both of those, and --resume.
void add_data(Flags& flags, DataFiles& files);
/// -j; `jobs` keeps its value if the flag is absent.
void add_jobs(Flags& flags, std::size_t& jobs);

/// Throws `UsageError` if a result would take the place of the state that the run goes on from.
void refuse_overwriting_state(const std::string& target, const DataFiles& files);

// These read a flag's value, and throw `UsageError`.
double number(std::string_view flag, std::string_view text);
std::size_t count(std::string_view flag, std::string_view text, std::size_t least, std::size_t most);
/// The name of a table's file, as it is.
std::string table_target(const std::string& target);
/// NAME=TEXT, without the blanks around either; `form` and `example` are for the error message.
Override named_value(std::string_view flag, std::string_view text, std::string_view form, std::string_view example);

}  // namespace couplet::cli

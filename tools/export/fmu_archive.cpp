#include "tools/export/fmu_archive.h"

#include <fmt/core.h>
#include <minizip/zip.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <system_error>

#include "compiler/driver/explain_run.h"
#include "compiler/external/compile_external.h"
#include "compiler/jit/jit.h"
#include "compiler/support/run_program.h"
#include "compiler/symbolic/calls.h"
#include "runtime/results/output_file.h"
#include "tools/api/installation.h"
#include "tools/common/embedded.h"
#include "tools/common/interrupt.h"
#include "tools/common/text.h"

namespace couplet::exchange {
namespace {

[[noreturn]] void fail(const std::string& message) { throw Error(Error::Kind::wrong_input, message); }

using Files = std::vector<std::pair<std::string, std::string>>;

std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf())) fail(fmt::format("cannot read `{}`", path));
  return std::move(bytes).str();
}

class WorkFolder {
 public:
  explicit WorkFolder(Signals signals) {
    std::unique_lock<std::timed_mutex> lock;
    if (signals == Signals::deferred) lock = interrupt_.emplace([this] { remove(); }).hold();
    std::error_code error;
    path_ = std::filesystem::temp_directory_path(error) / "couplet-XXXXXX";
    if (error || mkdtemp(path_.data()) == nullptr) fail("cannot make a temporary folder; see TMPDIR");
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder() {
    remove();
    die_if_interrupted();
  }

  [[nodiscard]] std::string path(const std::string& name) const { return path_ + '/' + name; }

  [[nodiscard]] std::string written(const std::string& name, std::string_view bytes) const {
    runtime::OutputFile file(path(name));
    file.write(bytes);
    file.commit();
    return path(name);
  }

  [[nodiscard]] std::string read(const std::string& name) const { return bytes_of(path(name)); }

 private:
  void remove() const {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string path_;
  std::optional<DeferredInterrupt> interrupt_;
};

std::string support_file(const std::string& name) {
  std::string path = find_support_file(name);
  if (path.empty()) fail(fmt::format("`{}` is not beside this program; install Couplet with `cmake --install`", name));
  return path;
}

std::string link(const WorkFolder& folder, std::string_view object, FmiVersion version) {
  // Nothing else is visible, so that two FMUs in one process cannot take each other's functions.
  const std::string exports = fmt::format("{{ global: fmi{}*; local: *; }};\n", static_cast<int>(version));
  try {
    const ProgramResult result =
        run_program({"cc", "-shared", "-s", "-o", folder.path("model.so"), folder.written("model.o", object),
                     support_file("fmu_runtime.o"), "-lm", "-static-libgcc", "-Wl,--gc-sections", "-Xlinker",
                     "--version-script=" + folder.written("exports", exports)});
    if (!result.succeeded) fail("`cc` could not link the FMU:\n" + result.errors);
  } catch (const std::system_error& error) {
    fail(error.code() == std::errc::no_such_file_or_directory
             ? "exporting needs a C compiler to link with, and there is no `cc`; on Debian: apt install gcc libc6-dev"
             : fmt::format("cannot run `cc`: {}", error.code().message()));
  }
  return folder.read("model.so");
}

std::string platform(FmiVersion version) {
  utsname system{};
  uname(&system);
  return version == FmiVersion::three ? fmt::format("{}-linux", system.machine) : "linux64";
}

/// The shared objects of the model's C: by the name of each, its path.
std::map<std::string, std::string> external_files(const ExprGraph& graph) {
  std::map<std::string, std::string> files;
  for (std::uint32_t index = 0; index < graph.size(); ++index) {
    const Node node = graph[ExprId{index}];
    if (node.op != Op::call || runtime::is_self(graph.entries(node.fields[1]))) continue;
    any_routine(routine_of(graph, node), [&](const runtime::Routine& part) {
      for (auto& file : external::files_of(part.code)) files.insert(std::move(file));
      return false;
    });
  }
  return files;
}

/// With a fixed date, so that the same model gives the same file.
std::string zipped(const WorkFolder& folder, const Files& files) {
  zipFile archive = zipOpen(folder.path("model.zip").c_str(), APPEND_STATUS_CREATE);
  bool is_sound = archive != nullptr;
  const zip_fileinfo details{.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  for (const auto& [name, bytes] : files) {
    is_sound = is_sound &&
               zipOpenNewFileInZip(archive, name.c_str(), &details, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED,
                                   Z_DEFAULT_COMPRESSION) == ZIP_OK &&
               zipWriteInFileInZip(archive, bytes.data(), static_cast<unsigned>(bytes.size())) == ZIP_OK &&
               zipCloseFileInZip(archive) == ZIP_OK;
  }
  if (zipClose(archive, nullptr) != ZIP_OK || !is_sound)
    fail(fmt::format("cannot write `{}`", folder.path("model.zip")));
  return folder.read("model.zip");
}

}  // namespace

std::string fmu_archive(Contents& contents, FmiVersion version, Signals signals) {
  runtime::SerializedModel& serialized = contents.serialized;
  serialized.token = fmt::format("{{{:016x}{:016x}}}", digest(serialize_model(serialized)),
                                 digest(model_description(contents, version)));
  const std::string object =
      kernel_object(contents.model.compiled().provenance().lowered.kernels, serialize_model(serialized));
  const WorkFolder folder(signals);
  const std::string binaries = fmt::format("binaries/{}/", platform(version));
  Files files{{"modelDescription.xml", model_description(contents, version)},
              {binaries + model_identifier(contents) + ".so", link(folder, object, version)},
              {"documentation/licenses/license.txt", std::string(COUPLET_EMBEDDED(fmu_licences))}};
  for (const auto& [name, path] : external_files(contents.model.compiled().flat().graph))
    files.emplace_back(binaries + name, bytes_of(path));
  return zipped(folder, files);
}

}  // namespace couplet::exchange

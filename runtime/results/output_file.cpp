#include "runtime/results/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

namespace couplet::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_size = std::size_t{1} << 16U;
constexpr int max_links = 40;  // as in the kernel, which then reports the loop

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// Where a target leads.
struct Destination {
  fs::path path;
  std::optional<int> descriptor;  ///< Set if it is one that this process has open.
  bool streams = false;
};

/// Follows links by hand, since the last may dangle, and since those in /dev/fd mean the descriptor and not its file.
Destination find_destination(const std::string& target) {
  if (target == "-") return {.descriptor = STDOUT_FILENO, .streams = true};
  std::error_code ignored;  // opening reports the reason
  fs::path path = target;
  for (int links = 0; links < max_links && fs::is_symlink(path, ignored); ++links) {
    if (fs::equivalent(folder_of(path), "/proc/self/fd", ignored)) {
      return {.descriptor = std::stoi(path.filename().string()), .streams = true};
    }
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return {.path = path, .streams = fs::is_other(path, ignored)};
}

std::string temporary_beside(const std::string& path) {
  std::uint64_t random = 0;
  if (getentropy(&random, sizeof random) != 0) random = static_cast<std::uint64_t>(getpid());
  return folder_of(path) / fmt::format(".couplet-{:x}.tmp", random);
}

}  // namespace

bool is_stream(const std::string& target) { return find_destination(target).streams; }

bool same_target(const std::string& first, const std::string& second) {
  const Destination a = find_destination(first);
  const Destination b = find_destination(second);
  if (a.descriptor || b.descriptor) return a.descriptor == b.descriptor;
  std::error_code ignored;
  return a.path.filename() == b.path.filename() && fs::equivalent(folder_of(a.path), folder_of(b.path), ignored);
}

OutputFile::OutputFile(std::string target) : target_(std::move(target)) {
  buffer_.reserve(buffer_size);
  const Destination destination = find_destination(target_);
  if (destination.descriptor) {
    descriptor_ = fcntl(*destination.descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  } else if (destination.streams) {
    descriptor_ = open(destination.path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  } else {
    path_ = destination.path;
    open_temporary();
  }
  if (descriptor_ < 0) fail(errno);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::open_temporary() {
  struct stat earlier{};
  const bool replaces = stat(path_.c_str(), &earlier) == 0;
  if (!replaces && (errno != ENOENT || path_.empty())) fail(errno);
  if (replaces && S_ISDIR(earlier.st_mode)) fail(EISDIR);
  if (replaces && access(path_.c_str(), W_OK) != 0) fail(errno);

  // A file without a name vanishes even if the process is killed. Some file systems, such as NFS, have none.
  descriptor_ = open(folder_of(path_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor_ < 0 && errno == EOPNOTSUPP) {
    std::string name = temporary_beside(path_);
    descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor_ >= 0) temporary_ = std::move(name);
  }
  if (descriptor_ >= 0 && replaces) fchmod(descriptor_, earlier.st_mode & 0777U);
}

void OutputFile::require_room(std::uint64_t bytes) const {
  struct statvfs disk{};
  if (streams() || fstatvfs(descriptor_, &disk) != 0 || disk.f_blocks == 0) return;
  if (bytes > std::uint64_t{disk.f_bfree} * disk.f_frsize) fail(ENOSPC);
}

void OutputFile::write(std::string_view text) {
  size_ += text.size();
  if (buffer_.size() + text.size() > buffer_size) flush();
  if (text.size() > buffer_size) {
    write_through(text);
  } else {
    buffer_ += text;
  }
}

void OutputFile::flush() {
  write_through(buffer_);
  buffer_.clear();
}

void OutputFile::write_through(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::read_back(std::uint64_t offset, const std::function<void(std::string_view)>& consume) {
  flush();
  std::string piece(buffer_size, '\0');
  while (offset < size_) {
    const ssize_t count = pread(descriptor_, piece.data(), piece.size(), static_cast<off_t>(offset));
    if (count <= 0) fail(count < 0 ? errno : EIO);
    consume({piece.data(), static_cast<std::size_t>(count)});
    offset += static_cast<std::uint64_t>(count);
  }
}

void OutputFile::commit() {
  flush();
  if (!streams() && temporary_.empty()) {
    // Linking cannot replace a file, so the new one gets a name of its own first.
    std::string name = temporary_beside(path_);
    const std::string source = fmt::format("/proc/self/fd/{}", descriptor_);
    if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) fail(errno);
    temporary_ = std::move(name);
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (!streams() && rename(temporary_.c_str(), path_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

bool OutputFile::rename_to(const std::string& target) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(target, ignored);
  const bool may_replace = fs::is_regular_file(status) && access(target.c_str(), W_OK) == 0;
  if (streams() || (fs::exists(status) && !may_replace)) return false;
  if (!fs::equivalent(folder_of(target), folder_of(path_), ignored)) return false;
  path_ = target;
  return true;
}

void OutputFile::fail(int error) const {
  const std::string what = target_ == "-" ? "to standard output" : fmt::format("`{}`", target_);
  throw OutputError(fmt::format("cannot write {}: {}", what, std::generic_category().message(error)));
}

}  // namespace couplet::runtime

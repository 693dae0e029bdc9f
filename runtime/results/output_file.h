#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace couplet::runtime {

/// Output could not be written. The message names the target and the reason.
class OutputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Whether `target` takes bytes as they come and cannot be replaced: `-`, a device, a pipe, or an open descriptor
/// such as /dev/stdout.
bool is_stream(const std::string& target);

/// Whether two targets lead to one place, whether or not a file is there yet.
bool same_target(const std::string& first, const std::string& second);

/// A buffered file that appears whole or not at all: until `commit`, an earlier file of that name stays as it is,
/// and destruction leaves nothing behind. A symbolic link is followed, and a replaced file keeps its permissions.
/// A stream (see `is_stream`) is written in place. Every failure throws `OutputError`.
class OutputFile {
 public:
  explicit OutputFile(std::string target);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::string& target() const { return target_; }
  [[nodiscard]] bool streams() const { return path_.empty(); }
  /// The number of bytes given to `write`.
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Fails now if the disk is known to have less room than this.
  void require_room(std::uint64_t bytes) const;
  void write(std::string_view text);
  void flush();
  /// Hands what was written, from `offset` on, to `consume` in pieces. Not for streams.
  void read_back(std::uint64_t offset, const std::function<void(std::string_view)>& consume);
  void commit();
  /// Makes `commit` give the file another name. False, with nothing changed, unless that is a free name or a file that
  /// may be replaced, in the same folder.
  bool rename_to(const std::string& target);

 private:
  void open_temporary();
  void write_through(std::string_view text);
  [[noreturn]] void fail(int error) const;

  std::string target_;
  std::string path_;       // the file to replace, links resolved; empty for a stream
  std::string temporary_;  // the name of the new file, while it has one of its own
  std::string buffer_;
  std::uint64_t size_ = 0;
  int descriptor_ = -1;
};

}  // namespace couplet::runtime

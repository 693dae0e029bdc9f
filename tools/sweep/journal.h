#pragma once

#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tools/sweep/outcome.h"

namespace couplet::sweep {

/// The outcomes so far, kept on disk so that they take no memory and a killed sweep can resume.
/// Each record has a checksum, so a case whose record was cut short is run again. Every failure throws `OutputError`.
class Journal {
 public:
  /// Resumes the file at `path` if it is from the sweep with this digest. An empty path gives a temporary file.
  Journal(std::string path, std::uint64_t sweep, std::size_t cases);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Whether the file held the cases of another sweep, which are now gone.
  [[nodiscard]] bool was_stale() const { return was_stale_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] bool has(std::size_t number) const { return offsets_[number] != 0; }

  void add(std::span<const Outcome> outcomes);
  [[nodiscard]] Outcome read(std::size_t number) const;
  void remove();

 private:
  /// Empty if no whole record begins there.
  [[nodiscard]] std::string record_at(std::uint64_t offset) const;
  [[nodiscard]] bool is_current(const Input& input);
  void take_up();
  void append(const std::string& bytes);
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
  std::vector<std::uint64_t> offsets_;
  std::map<Input, bool> checked_inputs_;
  std::size_t count_ = 0;
  bool was_stale_ = false;
};

}  // namespace couplet::sweep

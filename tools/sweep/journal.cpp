#include "tools/sweep/journal.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "compiler/support/source_files.h"
#include "runtime/results/output_file.h"
#include "tools/common/text.h"

namespace couplet::sweep {
namespace {

constexpr std::string_view signature = "couplet sweep ";

struct RecordHead {
  std::uint64_t size;
  std::uint64_t checksum;
};

}  // namespace

Journal::Journal(std::string path, std::uint64_t sweep, std::size_t cases)
    : path_(std::move(path)),
      file_(path_.empty() ? std::tmpfile() : std::fopen(path_.c_str(), "a+e"), std::fclose),
      offsets_(cases) {
  if (!file_) fail();
  descriptor_ = fileno(file_.get());
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw runtime::OutputError(fmt::format("another sweep is at work on `{}`", path_));
  }
  const std::string heading = fmt::format("{}1 {:016x}\n", signature, sweep);
  std::string found(heading.size(), '\0');
  found.resize(std::max<ssize_t>(0, pread(descriptor_, found.data(), found.size(), 0)));
  if (!found.starts_with(signature) && !signature.starts_with(found)) {
    throw runtime::OutputError(fmt::format("`{}` is in the way: a sweep keeps its progress under that name", path_));
  }
  size_ = static_cast<std::uint64_t>(lseek(descriptor_, 0, SEEK_END));
  if (found == heading) {
    size_ = heading.size();
    take_up();
  } else {
    was_stale_ = size_ > heading.size();
    size_ = 0;
  }
  if (ftruncate(descriptor_, static_cast<off_t>(size_)) != 0) fail();
  if (size_ == 0) append(heading);
}

std::string Journal::record_at(std::uint64_t offset) const {
  RecordHead head{};
  const auto end = static_cast<std::uint64_t>(lseek(descriptor_, 0, SEEK_END));
  if (pread(descriptor_, &head, sizeof head, static_cast<off_t>(offset)) != sizeof head || head.size > end) return {};
  std::string bytes(head.size, '\0');
  const ssize_t read = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset + sizeof head));
  return read == std::ssize(bytes) && digest(bytes) == head.checksum ? bytes : "";
}

bool Journal::is_current(const Input& input) {
  const auto [entry, is_new] = checked_inputs_.try_emplace(input);
  if (is_new) {
    SourceFiles files;
    Diagnostics unreadable;
    const SourceFile* file = files.load(input.path, unreadable);
    entry->second = file != nullptr && digest(file->text) == input.digest;
  }
  return entry->second;
}

void Journal::take_up() {
  for (std::string bytes; !(bytes = record_at(size_)).empty(); size_ += sizeof(RecordHead) + bytes.size()) {
    const auto outcome = unpack<Outcome>(bytes);
    if (outcome.number >= offsets_.size() || has(outcome.number)) continue;
    if (!std::ranges::all_of(outcome.later_inputs, [&](const Input& input) { return is_current(input); })) continue;
    offsets_[outcome.number] = size_;
    ++count_;
  }
}

void Journal::add(std::span<const Outcome> outcomes) {
  std::string records;
  for (const Outcome& outcome : outcomes) {
    offsets_[outcome.number] = size_ + records.size();
    const std::string bytes = pack(outcome);
    const RecordHead head{bytes.size(), digest(bytes)};
    records.append(reinterpret_cast<const char*>(&head), sizeof head).append(bytes);
  }
  append(records);
  count_ += outcomes.size();
}

void Journal::append(const std::string& bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0) fail();
  size_ += bytes.size();
}

Outcome Journal::read(std::size_t number) const {
  const std::string bytes = record_at(offsets_[number]);
  if (bytes.empty()) throw runtime::OutputError(fmt::format("`{}` was changed while the sweep ran", path_));
  return unpack<Outcome>(bytes);
}

void Journal::remove() {
  if (!path_.empty()) unlink(path_.c_str());
}

void Journal::fail() const {
  throw runtime::OutputError(fmt::format("cannot write {}: {}", path_.empty() ? "a temporary file" : "`" + path_ + "`",
                                         std::generic_category().message(errno)));
}

}  // namespace couplet::sweep

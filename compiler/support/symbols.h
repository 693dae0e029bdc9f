#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/support/ids.h"

namespace couplet {

/// An identifier as an integer: equal texts have equal symbols. They count from 0, so they can index a `Store`.
enum class Symbol : std::uint32_t {};

class Symbols {
 public:
  Symbol intern(std::string_view text);
  /// `no_id<Symbol>` if the text was never interned.
  [[nodiscard]] Symbol find(std::string_view text) const;
  /// Valid as long as this table.
  [[nodiscard]] std::string_view text(Symbol symbol) const { return texts_[index_of(symbol)]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(texts_.size()); }

 private:
  struct Bucket {
    std::uint32_t hash = 0;
    Symbol symbol = no_id<Symbol>;
  };

  [[nodiscard]] std::size_t bucket_of(std::string_view text, std::uint32_t hash) const;
  void grow();

  std::deque<std::string> texts_;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(1024);  ///< Open addressing; a power of two, at most half full.
};

}  // namespace couplet

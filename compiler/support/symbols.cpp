#include "compiler/support/symbols.h"

#include <functional>

namespace couplet {
namespace {

std::uint32_t hash_of(std::string_view text) { return static_cast<std::uint32_t>(std::hash<std::string_view>{}(text)); }

}  // namespace

std::size_t Symbols::bucket_of(std::string_view text, std::uint32_t hash) const {
  const std::size_t mask = buckets_.size() - 1;
  std::size_t at = hash & mask;
  while (buckets_[at].symbol != no_id<Symbol> &&
         (buckets_[at].hash != hash || this->text(buckets_[at].symbol) != text)) {
    at = (at + 1) & mask;
  }
  return at;
}

Symbol Symbols::find(std::string_view text) const { return buckets_[bucket_of(text, hash_of(text))].symbol; }

Symbol Symbols::intern(std::string_view text) {
  const std::uint32_t hash = hash_of(text);
  Bucket& bucket = buckets_[bucket_of(text, hash)];
  if (bucket.symbol != no_id<Symbol>) {
    return bucket.symbol;
  }
  const auto symbol = static_cast<Symbol>(texts_.size());
  texts_.emplace_back(text);
  bucket = {hash, symbol};
  if (2 * texts_.size() > buckets_.size()) {
    grow();
  }
  return symbol;
}

void Symbols::grow() {
  const std::vector<Bucket> old = std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()));
  for (const Bucket& bucket : old) {
    if (bucket.symbol != no_id<Symbol>) {
      buckets_[bucket_of(text(bucket.symbol), bucket.hash)] = bucket;
    }
  }
}

}  // namespace couplet

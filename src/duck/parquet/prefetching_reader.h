#pragma once

#include <memory>
#include <vector>

#include "core/mutex.h"
#include "storage/object_store.h"

namespace duckdb {
class Allocator;
class ClientContext;
}  // namespace duckdb

namespace lochan::engine::duck {

struct ByteRange {
  int64_t start = 0;
  int64_t end = 0;
};

// How much one scan or rewrite may hold of what it has fetched ahead of its threads.
size_t MostPrefetchedBytes(duckdb::ClientContext& context, size_t threads);

class FetchedRange;
// The bytes are kept for as long as one of these has them.
using Prefetch = std::vector<std::shared_ptr<FetchedRange>>;

// An object in a bucket, whose ranges can be requested side by side before they are read.
class PrefetchingReader final : public storage::ObjectReader {
 public:
  explicit PrefetchingReader(std::shared_ptr<const storage::ObjectReader> object)
      : object_(std::move(object)) {}

  // Starts to fetch the ranges that are not yet here, with one request for those that lie close
  // together. It waits for nothing: a failure is thrown to whoever reads the bytes.
  [[nodiscard]] Prefetch Fetch(std::vector<ByteRange> ranges, duckdb::Allocator& allocator);

  const storage::ObjectInfo& info() const override { return object_->info(); }
  void ReadAt(int64_t offset, std::span<char> buffer) const override;

 private:
  struct Known {
    ByteRange range;
    std::weak_ptr<FetchedRange> bytes;
  };

  std::shared_ptr<FetchedRange> Find(ByteRange range) const REQUIRES(mutex_);

  const std::shared_ptr<const storage::ObjectReader> object_;
  mutable Mutex mutex_;
  std::vector<Known> known_ GUARDED_BY(mutex_);
};

}  // namespace lochan::engine::duck

#include "duck/parquet/prefetching_reader.h"

#include <duckdb/storage/buffer_manager.hpp>

#include "core/io_threads.h"
#include "duck/duckdb_headers.h"

namespace lochan::engine::duck {
namespace {

// Fetching this much more takes far less time than another request does.
constexpr int64_t kWidestGap = 128 << 10;
constexpr size_t kFetchedBytesPerThread = size_t{32} << 20;
constexpr size_t kSharesOfLimit = 16;

}  // namespace

size_t MostPrefetchedBytes(duckdb::ClientContext& context, size_t threads) {
  const size_t limit = duckdb::BufferManager::GetBufferManager(context).GetMaxMemory();
  return std::min(limit / kSharesOfLimit, threads * kFetchedBytesPerThread);
}

class FetchedRange {
 public:
  FetchedRange(std::shared_ptr<const storage::ObjectReader> object, ByteRange range,
               duckdb::Allocator& allocator)
      : range_(range),
        bytes_(allocator.Allocate(range.end - range.start)),
        fetch_(StartIo([this, object = std::move(object)] {
          try {
            object->ReadAt(range_.start, {duckdb::char_ptr_cast(bytes_.get()), bytes_.GetSize()});
          } catch (...) {
            failure_ = std::current_exception();
          }
        })) {}

  // Fills as much of the front of the buffer as it has, and returns how much that is.
  size_t Read(int64_t offset, std::span<char> buffer) {
    fetch_.Finish();
    if (failure_) std::rethrow_exception(failure_);
    const size_t count = std::min<size_t>(buffer.size(), range_.end - offset);
    std::memcpy(buffer.data(), bytes_.get() + (offset - range_.start), count);
    return count;
  }

 private:
  const ByteRange range_;
  duckdb::AllocatedData bytes_;
  std::exception_ptr failure_;  // The task itself would throw it to one reader only.
  BackgroundTask fetch_;        // Last, so that it ends before the bytes are freed.
};

Prefetch PrefetchingReader::Fetch(std::vector<ByteRange> ranges, duckdb::Allocator& allocator) {
  std::ranges::sort(ranges, {}, &ByteRange::start);
  Prefetch held;
  std::vector<ByteRange> missing;
  const MutexLock lock(mutex_);
  std::erase_if(known_, [](const Known& known) { return known.bytes.expired(); });
  for (const ByteRange& range : ranges) {
    if (auto bytes = Find(range)) {
      held.push_back(std::move(bytes));
    } else if (!missing.empty() && range.start - missing.back().end <= kWidestGap) {
      missing.back().end = std::max(missing.back().end, range.end);
    } else {
      missing.push_back(range);
    }
  }
  for (const ByteRange& range : missing) {
    held.push_back(std::make_shared<FetchedRange>(object_, range, allocator));
    known_.push_back({range, held.back()});
  }
  return held;
}

void PrefetchingReader::ReadAt(int64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    std::shared_ptr<FetchedRange> bytes;
    {
      const MutexLock lock(mutex_);
      bytes = Find({offset, offset + 1});
    }
    if (!bytes) return object_->ReadAt(offset, buffer);
    const size_t count = bytes->Read(offset, buffer);
    offset += static_cast<int64_t>(count);
    buffer = buffer.subspan(count);
  }
}

// The earliest comes first, since it has had the longest to arrive.
std::shared_ptr<FetchedRange> PrefetchingReader::Find(ByteRange range) const {
  for (const Known& known : known_) {
    if (known.range.start > range.start || known.range.end < range.end) continue;
    if (auto bytes = known.bytes.lock()) return bytes;
  }
  return nullptr;
}

}  // namespace lochan::engine::duck

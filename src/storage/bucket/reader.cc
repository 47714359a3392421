#include <algorithm>

#include "core/error.h"
#include "core/io_threads.h"
#include "core/mutex.h"
#include "storage/bucket/bucket.h"

namespace lochan::storage {
namespace {

// A request takes about as long for this much as for one byte.
constexpr int64_t kFirstBytes = 256 << 10;
constexpr int64_t kLeastRangeBytes = 64 << 10;
constexpr int64_t kMostRangeBytes = 8 << 20;

struct ReadAhead {
  int64_t start = 0;
  std::string bytes;

  // Fills as much of the front of the buffer as it can, and moves past that.
  void Serve(int64_t& offset, std::span<char>& buffer) const {
    if (offset < start || offset >= start + std::ssize(bytes)) return;
    const size_t count = bytes.copy(buffer.data(), buffer.size(), offset - start);
    offset += count;
    buffer = buffer.subspan(count);
  }

  // Fills the back of a buffer that starts before these bytes and ends among them, and drops that.
  void ServeBack(int64_t offset, std::span<char>& buffer) const {
    const int64_t count = offset + std::ssize(buffer) - start;
    if (offset >= start || count <= 0 || count > std::ssize(bytes)) return;
    bytes.copy(buffer.last(count).data(), count);
    buffer = buffer.first(buffer.size() - count);
  }
};

class Counted {
 public:
  explicit Counted(int& count) : count_(++count) {}
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  int& count_;
};

// Opening fetches the object's start, or the end of a Parquet file, where its footer is. So a small
// object takes one request in all. Reads that follow one another fetch further and further ahead.
class BucketReader final : public ObjectReader {
 public:
  BucketReader(std::shared_ptr<const Bucket> bucket, std::string key)
      : bucket_(std::move(bucket)), key_(std::move(key)) {
    first_.bytes.resize(kFirstBytes);
    const bool has_end = key_.ends_with(".parquet") && TryFetchEnd();
    if (!has_end) FetchStart();
    info_ = bucket_->InfoOf(key_, object_);
    if (info_.is_directory) {
      Fail("STORAGE_IO_ERROR", "Cannot read {}: it is a directory.", info_.location);
    }
    first_.bytes.resize(std::min(kFirstBytes, info_.size));
    first_.bytes.shrink_to_fit();
    if (has_end) {
      first_.start = info_.size - std::ssize(first_.bytes);
    } else {
      fetched_to_ = std::ssize(first_.bytes);
    }
  }

  const ObjectInfo& info() const override { return info_; }

  void ReadAt(int64_t offset, std::span<char> buffer) const override {
    if (offset < 0 || std::ssize(buffer) > info_.size - offset) {
      Fail("STORAGE_IO_ERROR", "Cannot read {}: it ends at byte {}.", info_.location, info_.size);
    }
    first_.Serve(offset, buffer);
    first_.ServeBack(offset, buffer);
    const MutexLock lock(mutex_);
    recent_.Serve(offset, buffer);
    if (buffer.empty()) return;
    // A caller whose reads overlap in time does its own reading ahead.
    const bool follows = offset == fetched_to_ && fetches_ == 0;
    ahead_ = follows ? std::min(4 * ahead_, kMostRangeBytes) : kLeastRangeBytes;
    const int64_t size = std::max(std::ssize(buffer), std::min(ahead_, info_.size - offset));
    fetched_to_ = offset + size;

    ReadAhead window{offset};
    {
      const Counted fetch(fetches_);
      const MutexUnlock unlock(mutex_);
      if (size == std::ssize(buffer)) return Fetch(offset, buffer);
      window.bytes.resize(size);
      Fetch(offset, window.bytes);
      window.Serve(offset, buffer);
    }
    recent_ = std::move(window);
  }

 private:
  void FetchStart() {
    const Bucket::Answer answer = bucket_->Send([&](BucketClient& client) {
      object_ = {};
      const Reply reply = client.Get(key_, 0, first_.bytes, object_);
      // An empty object has no range. If it has since been replaced, start again.
      if (reply.outcome != Outcome::kRangeBeyondEnd) return reply;
      const Reply head = client.Head(key_, object_);
      return head.ok() && object_.size > 0 ? Reply{Outcome::kTransient, reply.detail} : head;
    });
    if (!answer.ok()) bucket_->Fail(answer, "open", key_);
  }

  // False if the store does not count a range from the end, or the object is too empty to have one.
  bool TryFetchEnd() {
    const Bucket::Answer answer = bucket_->Send([&](BucketClient& client) {
      object_ = {};
      return client.GetEnd(key_, first_.bytes, object_);
    });
    switch (answer.outcome) {
      case Outcome::kOk: return true;
      case Outcome::kNotImplemented:
      case Outcome::kRangeBeyondEnd:
      case Outcome::kFailed: return false;
      default: bucket_->Fail(answer, "open", key_);
    }
  }

  void Fetch(int64_t offset, std::span<char> buffer) const {
    const size_t count = (buffer.size() + kMostRangeBytes - 1) / kMostRangeBytes;
    ForEachIo(count, kRequestsAtOnce, [&](size_t i) {
      const size_t start = buffer.size() * i / count;
      const std::span<char> range = buffer.subspan(start, buffer.size() * (i + 1) / count - start);
      const Bucket::Answer answer = bucket_->Send([&](BucketClient& client) {
        RemoteObject object = object_;
        return client.Get(key_, offset + start, range, object);
      });
      if (answer.outcome == Outcome::kConditionFailed ||
          answer.outcome == Outcome::kRangeBeyondEnd) {
        Fail("STORAGE_IO_ERROR", "{} was replaced while it was being read. Try again.",
             info_.location);
      }
      if (!answer.ok()) bucket_->Fail(answer, "read", key_);
    });
  }

  const std::shared_ptr<const Bucket> bucket_;
  const std::string key_;
  RemoteObject object_;
  ObjectInfo info_;
  ReadAhead first_;

  mutable Mutex mutex_;
  mutable ReadAhead recent_ GUARDED_BY(mutex_);
  mutable int64_t fetched_to_ GUARDED_BY(mutex_) = 0;
  mutable int64_t ahead_ GUARDED_BY(mutex_) = kLeastRangeBytes;
  mutable int fetches_ GUARDED_BY(mutex_) = 0;  // In progress.
};

}  // namespace

std::unique_ptr<ObjectReader> OpenBucketObject(std::shared_ptr<const Bucket> bucket,
                                               std::string key) {
  return std::make_unique<BucketReader>(std::move(bucket), std::move(key));
}

}  // namespace lochan::storage

#include <algorithm>
#include <deque>
#include <utility>

#include "core/error.h"
#include "core/io_threads.h"
#include "core/mutex.h"
#include "storage/bucket/bucket.h"

namespace lochan::storage {
namespace {

// Parts double every thousand, so that S3's 10,000 parts hold terabytes.
constexpr size_t kFirstPartBytes = 8 << 20;
constexpr int kPartsOfOneSize = 1000;
constexpr size_t kPartsAtOnce = 4;
constexpr size_t kMostBytesGrown = 1 << 20;

// An object that fits in one part takes one request. The parts of a larger one go up while the
// caller makes the next.
class BucketWriter final : public ObjectWriter {
 public:
  BucketWriter(std::shared_ptr<const Bucket> bucket, std::string key)
      : bucket_(std::move(bucket)), upload_{.key = std::move(key), .put_id = bucket_->NewPutId()} {}
  BucketWriter(const BucketWriter&) = delete;

  ~BucketWriter() override {
    under_way_.clear();
    const MutexLock lock(mutex_);
    if (!beginning_ || !beginning_->ok()) return;
    // If this fails, the parts are left to the bucket's lifecycle rules or to VACUUM.
    bucket_->Send([&](BucketClient& client) { return client.EndUpload(upload_, completed_); });
  }

  void Append(std::string_view bytes) override {
    size_ += std::ssize(bytes);
    while (!bytes.empty()) {
      if (part_.size() == PartBytes()) SendPart();
      const std::string_view piece = bytes.substr(0, PartBytes() - part_.size());
      // Growing step by step would copy the part again and again.
      if (part_.size() + piece.size() > kMostBytesGrown) part_.reserve(PartBytes());
      part_ += piece;
      bytes.remove_prefix(piece.size());
    }
  }

  ObjectInfo Finish() override {
    RemoteObject object;
    if (part_count_ == 0) {
      bucket_->Require("write", upload_.key, [&](BucketClient& client) {
        return client.Put(upload_.key, part_, upload_.put_id, /*if_absent=*/false, object);
      });
    } else {
      SendPart();
      while (!under_way_.empty()) AwaitPart();
      CheckInvariant(parts_sent_ == part_count_, "no part of a finished upload failed");
      object = Complete();
      completed_ = true;
    }
    return bucket_->InfoOfWritten(upload_.key, size_, std::move(object));
  }

 private:
  size_t PartBytes() const { return kFirstPartBytes << (part_count_ / kPartsOfOneSize); }

  // The first part to go up makes this request, so that the caller does not wait for it.
  void RequireBegun() {
    const MutexLock lock(mutex_);
    if (!beginning_) {
      beginning_ = bucket_->Send([&](BucketClient& client) { return client.BeginUpload(upload_); });
    }
    if (!beginning_->ok()) bucket_->Fail(*beginning_, "write", upload_.key);
  }

  void SendPart() {
    if (under_way_.size() == kPartsAtOnce) AwaitPart();
    std::string& receipt = receipts_.emplace_back();
    under_way_.push_back(
        StartIo([this, &receipt, number = ++part_count_, bytes = std::exchange(part_, {})] {
          RequireBegun();
          const Bucket::Answer answer = bucket_->Send([&](BucketClient& client) {
            return client.PutPart(upload_, number, bytes, receipt);
          });
          if (!answer.ok()) FailUpload(answer);
        }));
  }

  void AwaitPart() {
    BackgroundTask oldest = std::move(under_way_.front());
    under_way_.pop_front();
    oldest.Finish();
    ++parts_sent_;
  }

  RemoteObject Complete() const {
    const std::vector<std::string> receipts(receipts_.begin(), receipts_.end());
    RemoteObject object;
    const Bucket::Answer answer = bucket_->Send(
        [&](BucketClient& client) { return client.CompleteUpload(upload_, receipts, object); });
    if (answer.ok()) return object;
    // An attempt whose reply was lost leaves no upload for the next one to complete.
    const std::optional<RemoteObject> found = bucket_->Head(upload_.key);
    if (!found || found->put_id != upload_.put_id) FailUpload(answer);
    return *found;
  }

  [[noreturn]] void FailUpload(Bucket::Answer answer) const {
    // What is missing is the upload, and not the path.
    if (answer.outcome == Outcome::kNoObject) answer.outcome = Outcome::kFailed;
    bucket_->Fail(answer, "write", upload_.key);
  }

  const std::shared_ptr<const Bucket> bucket_;
  Upload upload_;
  std::string part_;
  int64_t size_ = 0;
  int part_count_ = 0;
  int parts_sent_ = 0;
  bool completed_ = false;
  Mutex mutex_;
  std::optional<Bucket::Answer> beginning_ GUARDED_BY(mutex_);
  std::deque<std::string> receipts_;      // Each is filled in when its part has gone up.
  std::deque<BackgroundTask> under_way_;  // Destroying one waits for it.
};

}  // namespace

std::unique_ptr<ObjectWriter> CreateBucketObject(std::shared_ptr<const Bucket> bucket,
                                                 std::string key) {
  return std::make_unique<BucketWriter>(std::move(bucket), std::move(key));
}

}  // namespace lochan::storage

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/background_task.h"
#include "core/mutex.h"
#include "duck/parquet/edit_plan.h"

namespace lochan::engine::duck {

// Fetches the parts of files in a bucket ahead of the threads that rewrite them, and keeps a file
// open from its first part to its last. It only saves waiting: whatever it has not fetched, for a
// fault or for lack of memory, the part's own thread reads. Thread-safe.
class EditPrefetcher {
 public:
  // The parts are in the order in which they will be started. They and the context must outlive
  // this.
  EditPrefetcher(const EditContext& context, const std::vector<const EditPart*>& parts);

  // Runs `read`, during which the part's bytes are kept. Once for each part.
  void With(const EditPart& part, const std::function<void()>& read);

 private:
  struct File {
    size_t parts_left = 0;
    std::shared_ptr<storage::ObjectReader> reader;
  };
  struct Entry {
    const EditPart* part = nullptr;
    bool is_reached = false;
    size_t bytes = 0;  // Of the budget.
    Prefetch chunks;   // Belongs to `fetch` until that has finished.
    std::optional<BackgroundTask> fetch;
  };

  void StartFrom(size_t first) REQUIRES(mutex_);
  void Fetch(const EditPart& part, bool with_chunks, Prefetch& chunks);

  const EditContext& context_;
  const size_t most_bytes_;
  std::unordered_map<const EditPart*, size_t> indexes_;

  Mutex mutex_;
  size_t bytes_ GUARDED_BY(mutex_) = 0;
  size_t parts_ahead_ GUARDED_BY(mutex_) = 0;
  std::unordered_map<const EditedFile*, File> files_ GUARDED_BY(mutex_);
  std::vector<Entry> entries_ GUARDED_BY(mutex_);  // Last, so that the fetches end first.
};

}  // namespace lochan::engine::duck

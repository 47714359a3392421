#include "duck/parquet/edit_prefetcher.h"

#include "core/io_threads.h"
#include "duck/parquet/io.h"

namespace lochan::engine::duck {
namespace {

constexpr size_t kMostPartsAhead = 16;

}  // namespace

EditPrefetcher::EditPrefetcher(const EditContext& context,
                               const std::vector<const EditPart*>& parts)
    : context_(context),
      most_bytes_(MostPrefetchedBytes(context.write.client, context.write.pool.size())) {
  for (const EditPart* part : parts) {
    if (!context.bucket_paths.contains(part->source->file.get())) continue;
    indexes_[part] = entries_.size();
    entries_.emplace_back().part = part;
    ++files_[part->source].parts_left;
  }
}

void EditPrefetcher::With(const EditPart& part, const std::function<void()>& read) {
  const auto index = indexes_.find(&part);
  if (index == indexes_.end()) return read();
  const MutexLock lock(mutex_);
  Entry& entry = entries_[index->second];
  StartFrom(index->second);
  if (entry.fetch) --parts_ahead_;
  entry.is_reached = true;
  {
    const MutexUnlock unlock(mutex_);
    if (entry.fetch) entry.fetch->Finish();
    read();
    entry.chunks.clear();
  }
  bytes_ -= entry.bytes;
  if (--files_.at(part.source).parts_left == 0) files_.erase(part.source);
}

void EditPrefetcher::StartFrom(size_t first) {
  const size_t end = std::min(entries_.size(), first + kMostPartsAhead);
  for (size_t i = first; i < end && parts_ahead_ < kMostPartsAhead; ++i) {
    Entry& entry = entries_[i];
    if (entry.is_reached || entry.fetch) continue;
    const auto size = static_cast<size_t>(entry.part->range.end - entry.part->range.start);
    const bool fits = bytes_ + size <= most_bytes_;
    // A part that must be read now, or that could never fit, still has its file opened.
    if (!fits && i > first && size <= most_bytes_) return;
    entry.bytes = fits ? size : 0;
    bytes_ += entry.bytes;
    ++parts_ahead_;
    entry.fetch.emplace(StartIo([this, &entry, fits] { Fetch(*entry.part, fits, entry.chunks); }));
  }
}

void EditPrefetcher::Fetch(const EditPart& part, bool with_chunks, Prefetch& chunks) {
  duckdb::ClientContext& client = context_.write.client;
  try {
    const auto handle = duckdb::FileSystem::GetFileSystem(client).OpenFile(
        context_.bucket_paths.at(part.source->file.get()), duckdb::FileFlags::FILE_FLAGS_READ);
    const auto reader = std::static_pointer_cast<PrefetchingReader>(ReaderOf(*handle));
    const ByteRange range{part.range.start, std::min(part.range.end, reader->info().size)};
    if (with_chunks && range.start < range.end) {
      chunks = reader->Fetch({range}, duckdb::BufferAllocator::Get(client));
    }
    const MutexLock lock(mutex_);
    files_.at(part.source).reader = reader;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The part's own thread meets a lasting fault again, and reports it.
  }
}

}  // namespace lochan::engine::duck

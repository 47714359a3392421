#include <fmt/format.h>

#include <atomic>
#include <map>

#include "core/mutex.h"
#include "duck/parquet/io.h"
#include "duck/parquet/prefetching_reader.h"
#include "storage/location.h"
#include "storage/object_store.h"

namespace lochan::engine::duck {
namespace {

constexpr std::string_view kPrefix = "lochan://";

class StoreFile final : public duckdb::FileHandle {
 public:
  StoreFile(duckdb::FileSystem& system, const std::string& path, duckdb::FileOpenFlags flags,
            std::shared_ptr<storage::ObjectReader> reader)
      : FileHandle(system, path, flags), reader_(std::move(reader)) {}

  static const storage::ObjectReader& Reader(duckdb::FileHandle& handle) {
    return *handle.Cast<StoreFile>().reader_;
  }
  const std::shared_ptr<storage::ObjectReader>& reader() const { return reader_; }
  void Close() override {}

 private:
  std::shared_ptr<storage::ObjectReader> reader_;
};

// Serves ranged reads only. A path names one object, and is never a pattern.
class StoreFileSystem final : public duckdb::FileSystem {
 public:
  explicit StoreFileSystem(std::shared_ptr<storage::ObjectStore> store)
      : store_(std::move(store)) {}

  std::string GetName() const override { return "LochanStore"; }
  bool CanHandleFile(const std::string& path) override { return !storage::SchemeOf(path).empty(); }

  duckdb::unique_ptr<duckdb::FileHandle> OpenFile(
      const std::string& path, duckdb::FileOpenFlags flags,
      duckdb::optional_ptr<duckdb::FileOpener> /*opener*/) override {
    return duckdb::make_uniq<StoreFile>(*this, path, flags, Open(path));
  }

  void Read(duckdb::FileHandle& handle, void* buffer, int64_t size, duckdb::idx_t offset) override {
    const storage::ObjectReader& reader = StoreFile::Reader(handle);
    const auto file_size = static_cast<duckdb::idx_t>(reader.info().size);
    if (offset > file_size || static_cast<duckdb::idx_t>(size) > file_size - offset) {
      throw duckdb::IOException("It refers to bytes beyond its end");
    }
    reader.ReadAt(static_cast<int64_t>(offset),
                  {static_cast<char*>(buffer), static_cast<size_t>(size)});
  }

  int64_t GetFileSize(duckdb::FileHandle& handle) override {
    return StoreFile::Reader(handle).info().size;
  }
  duckdb::timestamp_t GetLastModifiedTime(duckdb::FileHandle& handle) override {
    return duckdb::Timestamp::FromEpochMs(StoreFile::Reader(handle).info().modified_millis);
  }
  bool CanSeek() override { return true; }
  // DuckDB guesses the size of a footer, to read it at once, where this is false.
  bool OnDiskFile(duckdb::FileHandle& handle) override {
    return storage::SchemeOf(StoreFile::Reader(handle).info().location).empty();
  }

  // COPY asks about its nominal target, which the writer never makes.
  bool FileExists(const std::string&, duckdb::optional_ptr<duckdb::FileOpener>) override {
    return false;
  }
  bool DirectoryExists(const std::string&, duckdb::optional_ptr<duckdb::FileOpener>) override {
    return false;
  }

 private:
  // DuckDB opens a file again for each thread that scans it. In a bucket they share one reader,
  // which saves requests and holds them all to the content that the footer describes.
  std::shared_ptr<storage::ObjectReader> Open(const std::string& path) {
    if (path.starts_with(kPrefix)) return store_->Open(path.substr(kPrefix.size()));
    const MutexLock lock(mutex_);
    if (const auto it = open_.find(path); it != open_.end()) {
      if (auto reader = it->second.lock()) return reader;
    }
    std::shared_ptr<storage::ObjectReader> reader;
    {
      const MutexUnlock unlock(mutex_);
      reader = std::make_shared<PrefetchingReader>(store_->Open(path.substr(0, path.rfind('#'))));
    }
    std::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
    // Another thread may have opened it meanwhile.
    if (auto other = open_[path].lock()) return other;
    open_[path] = reader;
    return reader;
  }

  std::shared_ptr<storage::ObjectStore> store_;
  Mutex mutex_;
  std::map<std::string, std::weak_ptr<storage::ObjectReader>> open_ GUARDED_BY(mutex_);
};

}  // namespace

std::string StorePath(const std::string& location) {
  if (storage::SchemeOf(location).empty()) return std::string(kPrefix) + location;
  // DuckDB fetches neighbouring column chunks as one range only under a bucket's own scheme. The
  // number keeps one read of the file apart from the next.
  static std::atomic<uint64_t> reads = 0;
  return fmt::format("{}#{}", location, ++reads);
}

std::shared_ptr<storage::ObjectReader> ReaderOf(duckdb::FileHandle& handle) {
  return dynamic_cast<StoreFile&>(handle).reader();
}

void RegisterIo(Instance& database) {
  database.instance().GetFileSystem().RegisterSubSystem(
      duckdb::make_uniq<StoreFileSystem>(database.options().store));
  RegisterScan(database);
  RegisterWriter(database);
}

}  // namespace lochan::engine::duck

#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "duck/parquet/flat/page_decoder.h"

namespace lochan::engine::duck {

struct DecodedChunk {
  PagePtr dictionary;  // May be null.
  std::vector<PagePtr> pages;
};

// One scan's view of the database's cache of decoded column chunks. A chunk is kept when a second
// query reads it, so a single pass over a table costs no memory and drives nothing out. Only the
// row group that a scan reads first is kept at once, which serves small tables. The
// chunks count towards the memory limit, and DuckDB drops them when a query needs their room.
// Thread-safe.
class ChunkCache {
 public:
  struct Answer {
    std::shared_ptr<const DecodedChunk> chunk;
    bool fits = false;
    bool is_wanted = false;  // Whether the caller should decode it all, and Add it.
  };

  // `context` is running a query, and must outlive this.
  explicit ChunkCache(duckdb::ClientContext& context);

  // True for one caller, who keeps the chunks of a row group that it decodes whole.
  bool ClaimFirstRowGroup() const { return !is_claimed_.exchange(true); }

  // A key stands for one content for ever. `size` is a guess at the decoded size.
  Answer Find(const std::string& key, size_t size) const;
  bool Has(const std::string& key) const;
  // The pages must come from allocator().
  void Add(const std::string& key, std::shared_ptr<const DecodedChunk> chunk) const;

  // It counts nothing towards the limit, since the cache does.
  duckdb::Allocator& allocator() const { return duckdb::Allocator::Get(context_); }
  size_t most_chunk_bytes() const;

 private:
  void Put(const std::string& key, std::shared_ptr<const DecodedChunk> chunk) const;

  duckdb::ClientContext& context_;
  const size_t query_;
  const size_t capacity_;
  mutable std::atomic<bool> is_claimed_ = false;
};

}  // namespace lochan::engine::duck

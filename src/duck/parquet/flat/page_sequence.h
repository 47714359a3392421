#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duck/parquet/flat/chunk_cache.h"
#include "storage/object_store.h"

namespace lochan::engine::duck {

// The pages of one column chunk. A page is read and decoded only if one of its rows is asked for.
class PageSequence {
 public:
  struct Place {
    size_t first_row;
    size_t end_row;
    size_t offset;  // Of its header.
    PagePtr page;
    // These are known only of a page that comes from the file.
    bool is_plain = false;
    bool is_indexed = false;
    int32_t bytes = 0;  // Once decompressed.
  };

  // The arguments must outlive this.
  PageSequence(const storage::ObjectReader& file, const duckdb_parquet::ColumnMetaData& chunk,
               size_t rows, PageDecoder& decoder, duckdb::Allocator& allocator);

  // Takes the pages from the cache, or decodes them all for it if it wants them. If `offers`,
  // it also gets them should they all be asked for. Comes first.
  void UseCache(const ChunkCache& cache, std::string key, bool offers);
  bool is_cached() const { return is_cached_; }

  // The result is valid until the next call. That of At has its page.
  const Place& Find(size_t row) { return Locate(row); }
  const Place& At(size_t row);
  // Whether it is better to pick so many rows from a page than to decode it.
  bool PrefersToPick(const Place& place, size_t rows) const;
  // A page of just these rows of such a page. Null if it has to be decoded after all.
  PagePtr Pick(RowNumbers rows);
  // Known once a page of indexes has been given out.
  const PagePtr& dictionary() const { return dictionary_; }
  // Frees the pages that end before this row, which nobody will ask for again.
  void ReleaseBefore(size_t row);
  // Likewise for the pages that lie wholly in these rows.
  void ReleaseWithin(size_t first_row, size_t end_row);

 private:
  class HeaderInput;
  // The pages so far of a chunk that is meant for the cache.
  struct Offer {
    const ChunkCache* cache;
    std::string key;
    DecodedChunk chunk = {};
    size_t rows = 0;
    size_t bytes = 0;
  };

  // A dictionary is decoded when a page needs it, since many writers give up on theirs early.
  struct StoredDictionary {
    duckdb_parquet::PageHeader header;
    size_t body_offset;
  };

  Place& Locate(size_t row);
  void Read(size_t offset, std::span<uint8_t> out, size_t ahead);
  void ReadHeader(size_t offset);
  PageDecoder::Input ReadBody(const duckdb_parquet::PageHeader& header, size_t offset);
  void FindNextPage();
  void PrepareToDecode(const Place& place);
  duckdb::Allocator& allocator() const { return offer_ ? offer_->cache->allocator() : allocator_; }
  void AddToOffer(const Place& place);

  const storage::ObjectReader& file_;
  const duckdb_parquet::ColumnMetaData& chunk_;
  const size_t rows_;
  PageDecoder& decoder_;
  duckdb::Allocator& allocator_;
  size_t next_offset_;  // Of the first page that is not yet known.
  size_t end_offset_;

  std::optional<StoredDictionary> stored_dictionary_;
  PagePtr dictionary_;
  std::vector<Place> places_;
  size_t first_held_ = 0;
  std::optional<Offer> offer_;
  bool is_cached_ = false;

  // The header that was read last.
  duckdb_parquet::PageHeader header_;
  size_t header_offset_ = 0;
  size_t body_offset_ = 0;
  // Bytes that came with an earlier read.
  std::string ahead_;
  size_t ahead_offset_ = 0;
};

}  // namespace lochan::engine::duck

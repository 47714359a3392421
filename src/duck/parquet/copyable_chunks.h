#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "duck/parquet/parquet_format.h"

namespace lochan::engine::duck {

// Tells which column chunks of a data file can go into a new one as they are: those that every
// reader reads alike under the new footer, and whose statistics give the log all that encoding them
// would. In doubt, a chunk cannot.
class CopyableChunks {
 public:
  // The references must outlive this.
  CopyableChunks(const ParquetFormat& format, const log::AddFile& file,
                 const duckdb_parquet::FileMetaData& footer);

  // `column` is a top-level column of the format.
  bool CanCopy(size_t row_group, size_t column) const;
  // Whether the footer shows that encoding such a column anew would save much of its size. That is
  // never so for the chunk that results.
  bool WouldShrink(size_t row_group, size_t column) const;
  // Puts such a column's chunks in their places. `source` is the file.
  void Copy(size_t row_group, size_t column,
            const std::shared_ptr<const storage::ObjectReader>& source, EncodedRowGroup& to) const;

 private:
  void MatchColumns();
  void RequireNullCounts();
  // `leaf` is the format's.
  bool CanCopyChunk(const duckdb_parquet::ColumnChunk& chunk, size_t leaf) const;

  const ParquetFormat& format_;
  const log::AddFile& file_;
  const duckdb_parquet::FileMetaData& footer_;
  // For each of the format's columns: its first leaf in the file, if it is laid out the same.
  std::vector<std::optional<size_t>> first_leaves_;
  std::vector<bool> needs_bounds_;  // For each of the format's leaves.
  size_t leaf_count_ = 0;           // In the file.
};

}  // namespace lochan::engine::duck

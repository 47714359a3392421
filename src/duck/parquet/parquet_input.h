#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/thread_pool.h"
#include "duck/parquet/conversion.h"
#include "duck/parquet/prefetching_reader.h"
#include "exec/io/file_scan.h"
#include "exec/parquet_files.h"

namespace duckdb {
class ParquetReader;
struct ParquetColumnSchema;
struct ParquetReaderScanState;
}  // namespace duckdb

namespace duckdb_parquet {
class FileMetaData;
}

namespace lochan::engine::duck {

class ChunkCache;
struct FileCache;
class FlatCursor;
class MovedChunks;
class ParquetLayout;
class RowGroupPruner;
class TranscodedFile;

struct ColumnMatching {
  bool by_id = false;
  // Otherwise a file's type must be one that the wanted type widens.
  bool cast_freely = false;
  // Refuses the types, encodings and codecs that Lochan reads and Spark does not.
  bool as_spark_can = false;
};

// An open Parquet file. One thread chooses what to read, and then any number of cursors read it.
// Errors name the file.
class ParquetInput {
 public:
  // `store_path` is a StorePath of the location, for sharing a reader that is open on it.
  ParquetInput(duckdb::ClientContext& context, std::string location, ColumnMatching matching = {},
               const std::string& store_path = {});
  ~ParquetInput();

  const storage::ObjectInfo& info() const { return file_->info(); }
  std::shared_ptr<const storage::ObjectReader> file() const { return file_; }
  size_t row_group_count() const;
  // As ReadFooter gives it. Prepare may move the chunks of the chosen columns out of the file.
  const duckdb_parquet::FileMetaData& footer() const;
  Schema SparkSchema() const;
  ParquetSummary Summarize(const std::vector<log::StatsColumn>& columns);

  // If `needed` has children, the other fields of a struct read as NULL.
  VectorConversion Select(const Field& wanted,
                          const duckdb::ColumnIndex& needed = duckdb::ColumnIndex(0));
  VectorConversion SelectRowPosition();
  // `column` is an identity.
  void PushFilter(const VectorConversion& column, const duckdb::TableFilter& filter);
  void FilterRows(io::RowFilter filter);
  // `mark` is the file's ContentMark. `cache` must outlive the cursors' reads.
  void UseCache(const ChunkCache& cache, const std::string& mark);
  // Ends the choosing.
  void Prepare();

  bool is_in_bucket() const { return bucket_ != nullptr; }
  // The row groups that the filters leave by their statistics. Call it before any cursor is made.
  std::vector<size_t> PruneRowGroups(duckdb::ClientContext& context);
  // The chunks that a cursor will read from the file: all, or those that it needs to find that no
  // row passes.
  std::vector<ByteRange> RangesOf(size_t row_group, bool only_filtered) const;
  // For a file in a bucket.
  [[nodiscard]] Prefetch Fetch(std::vector<ByteRange> ranges) const;

 private:
  friend class ParquetCursor;

  size_t ReadColumn(duckdb::ColumnIndex column);
  duckdb_parquet::FileMetaData& mutable_footer();
  void PrepareChunks(const duckdb::ParquetColumnSchema& column);

  std::string location_;
  std::shared_ptr<storage::ObjectReader> file_;
  PrefetchingReader* bucket_ = nullptr;  // The file, if it is in one.
  std::unique_ptr<duckdb::ParquetReader> reader_;
  std::unique_ptr<ParquetLayout> layout_;
  std::unique_ptr<MovedChunks> moved_;
  std::optional<size_t> position_column_;
  bool is_flat_ = false;
  std::unique_ptr<FileCache> cache_;
};

// Reads row groups of a prepared input, on one thread.
class ParquetCursor {
 public:
  // Both arguments must outlive the cursor.
  ParquetCursor(duckdb::ClientContext& context, const ParquetInput& input);
  ~ParquetCursor();

  void Start(size_t row_group);
  // Moves to the next batch and returns its size; 0 ends the row group.
  size_t Next();
  // Valid until the next batch.
  duckdb::Vector Get(const VectorConversion& column);
  // Says which sources of the batch will be asked for, so that idle threads may help to read them.
  void Expect(std::span<const size_t> source_indexes, ThreadPool& pool);

 private:
  void StartFlat(size_t row_group);

  duckdb::ClientContext& context_;
  const ParquetInput& input_;

  // For a flat input.
  std::unique_ptr<FlatCursor> flat_;
  std::unique_ptr<RowGroupPruner> pruner_;
  std::optional<size_t> row_group_;  // Empty if it is skipped.
  Prefetch filtered_chunks_;
  std::optional<Prefetch> all_chunks_;

  // For any other.
  std::unique_ptr<TranscodedFile> transcoded_;  // Null unless the input has moved chunks.
  std::unique_ptr<duckdb::ParquetReaderScanState> state_;
  duckdb::DataChunk batch_;
};

}  // namespace lochan::engine::duck

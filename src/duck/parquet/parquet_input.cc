#include "duck/parquet/parquet_input.h"

#include <parquet_reader.hpp>
#include <ranges>

#include "core/io_threads.h"
#include "duck/errors.h"
#include "duck/parquet/chunk_stats.h"
#include "duck/parquet/encoded_row_group.h"
#include "duck/parquet/flat/flat_cursor.h"
#include "duck/parquet/io.h"
#include "duck/parquet/nested_lists.h"
#include "duck/parquet/page_transcoder.h"
#include "duck/parquet/parquet_footer.h"
#include "duck/parquet/parquet_layout.h"
#include "duck/parquet/row_group_pruner.h"
#include "duck/parquet/trusted_statistics.h"

namespace lochan::engine::duck {
namespace {

constexpr std::string_view kDamaged = "is damaged";

// A damaged file can make DuckDB throw an InternalException, which must not reach the database.
// `verdict` is what a failure says about the file.
template <typename Function>
auto Reading(const std::string& location, std::string_view verdict, const Function& function) {
  try {
    return function();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& exception) {
    throw TranslateReadFailure(duckdb::ErrorData(exception), location, verdict);
  }
}

class RowSetFilter final : public duckdb::DeleteFilter {
 public:
  explicit RowSetFilter(io::RowFilter filter) : filter_(std::move(filter)) {}

  duckdb::idx_t Filter(duckdb::row_t first, duckdb::idx_t count,
                       duckdb::SelectionVector& kept) override {
    kept.Initialize(STANDARD_VECTOR_SIZE);
    return filter_.keep ? filter_.rows.SelectPresent(first, count, kept.data())
                        : filter_.rows.SelectAbsent(first, count, kept.data());
  }

 private:
  io::RowFilter filter_;
};

// Calls `visit` for each leaf that reading the column takes.
template <typename Visit>
void ForEachLeaf(const duckdb::ParquetColumnSchema& column, const duckdb::ColumnIndex& needed,
                 const Visit& visit) {
  if (column.children.empty() && column.schema_type == duckdb::ParquetColumnSchemaType::COLUMN) {
    visit(column);
  } else if (needed.HasChildren()) {
    for (const duckdb::ColumnIndex& child : needed.GetChildIndexes()) {
      ForEachLeaf(column.children[child.GetPrimaryIndex()], child, visit);
    }
  } else {
    for (const auto& child : column.children) ForEachLeaf(child, needed, visit);
  }
}

}  // namespace

ParquetInput::ParquetInput(duckdb::ClientContext& context, std::string location,
                           ColumnMatching matching, const std::string& store_path)
    : location_(std::move(location)) {
  const duckdb::OpenFileInfo path(store_path.empty() ? StorePath(location_) : store_path);
  duckdb::CachingFileSystem files = duckdb::CachingFileSystem::Get(context);
  // While this is open, the reader's handle on a file in a bucket costs no request.
  duckdb::unique_ptr<duckdb::CachingFileHandle> file;
  const auto stored =
      Reading(location_, "is damaged, or is not a kind of Parquet that Lochan reads", [&] {
        file = files.OpenFile(path, duckdb::FileFlags::FILE_FLAGS_READ);
        return ReadFooter(*file, location_);
      });
  Reading(location_, "has a schema that Lochan cannot read", [&] {
    duckdb::ParquetOptions options;
    options.can_have_nan = true;
    reader_ = std::make_unique<duckdb::ParquetReader>(context, path, options, stored);
    layout_ = std::make_unique<ParquetLayout>(location_, footer(), *reader_->root_schema, matching);
  });
  moved_ = std::make_unique<MovedChunks>(file->GetFileSize());
  file_ = ReaderOf(file->GetFileHandle());
  bucket_ = dynamic_cast<PrefetchingReader*>(file_.get());
}

ParquetInput::~ParquetInput() = default;

size_t ParquetInput::row_group_count() const { return reader_->NumRowGroups(); }

const duckdb_parquet::FileMetaData& ParquetInput::footer() const {
  return *reader_->GetFileMetadata();
}

// No cache shares the footer.
duckdb_parquet::FileMetaData& ParquetInput::mutable_footer() {
  return const_cast<duckdb_parquet::FileMetaData&>(footer());
}

Schema ParquetInput::SparkSchema() const { return layout_->SparkSchema(); }

ParquetSummary ParquetInput::Summarize(const std::vector<log::StatsColumn>& columns) {
  const auto& groups = reader_->GetFileMetadata()->row_groups;
  ParquetSummary summary;
  for (const auto& group : groups) summary.row_count += group.num_rows;
  for (const log::StatsColumn& column : columns) {
    const auto chunk = layout_->ComparableChunk(column);
    io::StatsFolder folder(column, false);
    for (const auto& group : groups) {
      folder.Add(chunk ? ChunkStatsOf(group, *chunk) : io::ChunkStats{.rows = group.num_rows});
    }
    summary.columns.push_back(folder.Finish());
  }
  return summary;
}

size_t ParquetInput::ReadColumn(duckdb::ColumnIndex column) {
  auto& columns = reader_->column_indexes;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].GetPrimaryIndex() != column.GetPrimaryIndex()) continue;
    columns[i] = duckdb::ColumnIndex(column.GetPrimaryIndex());
    return i;
  }
  reader_->column_ids.push_back(duckdb::MultiFileLocalColumnId(column.GetPrimaryIndex()));
  columns.push_back(std::move(column));
  return columns.size() - 1;
}

VectorConversion ParquetInput::Select(const Field& wanted, const duckdb::ColumnIndex& needed) {
  duckdb::vector<duckdb::ColumnIndex> reads;
  VectorConversion conversion = layout_->Match(wanted, needed, reads);
  conversion.source_index = reads.empty() ? 0 : ReadColumn(std::move(reads[0]));
  return conversion;
}

// The column joins the schema in Prepare, so that no field can match it by name.
VectorConversion ParquetInput::SelectRowPosition() {
  position_column_ = ReadColumn(duckdb::ColumnIndex(reader_->root_schema->children.size()));
  return {.kind = VectorConversion::Kind::kPrimitive,
          .type = duckdb::LogicalType::BIGINT,
          .source_index = *position_column_,
          .is_identity = true};
}

void ParquetInput::PushFilter(const VectorConversion& column, const duckdb::TableFilter& filter) {
  if (!reader_->filters) reader_->filters = duckdb::make_uniq<duckdb::TableFilterSet>();
  reader_->filters->PushFilter(duckdb::ColumnIndex(column.source_index), filter.Copy());
  if (CanProbeBloomFilter(column.type)) return;
  const size_t top = reader_->column_indexes[column.source_index].GetPrimaryIndex();
  for (duckdb_parquet::RowGroup& group : mutable_footer().row_groups) {
    const size_t leaf = reader_->root_schema->children[top].column_index;
    group.columns[leaf].meta_data.__isset.bloom_filter_offset = false;
  }
}

void ParquetInput::FilterRows(io::RowFilter filter) {
  reader_->deletion_filter = duckdb::make_uniq<RowSetFilter>(std::move(filter));
}

void ParquetInput::UseCache(const ChunkCache& cache, const std::string& mark) {
  cache_ = std::make_unique<FileCache>(
      FileCache{cache, fmt::format("{} {} {}", info().size, mark, location_)});
}

void ParquetInput::Prepare() {
  // A batch needs a column to have a size, and this one reads nothing.
  if (reader_->column_indexes.empty()) SelectRowPosition();
  if (position_column_) {
    reader_->AddVirtualColumn(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
  }
  layout_->UpdateTypes();
  Reading(location_, kDamaged, [&] {
    for (const duckdb::ColumnIndex& column : reader_->column_indexes) {
      PrepareChunks(reader_->root_schema->children[column.GetPrimaryIndex()]);
    }
  });
  is_flat_ = moved_->chunks().empty() && FlatCursor::CanRead(*reader_);
}

std::vector<size_t> ParquetInput::PruneRowGroups(duckdb::ClientContext& context) {
  std::vector<uint8_t> is_skipped(row_group_count());
  if (reader_->filters) {
    // Each Bloom filter takes a request.
    const size_t stripes = std::min<size_t>(is_skipped.size(), 8);
    ForEachIo(stripes, stripes, [&](size_t first) {
      Reading(location_, kDamaged, [&] {
        RowGroupPruner pruner(context, *reader_);
        for (size_t group = first; group < is_skipped.size(); group += stripes) {
          is_skipped[group] = pruner.Skips(group) ? 1 : 0;
        }
      });
    });
  }
  std::vector<size_t> left;
  for (size_t group = 0; group < is_skipped.size(); ++group) {
    if (is_skipped[group] == 0) left.push_back(group);
    // A cursor prunes again, by the bounds that a top N has reached by then.
    for (duckdb_parquet::ColumnChunk& chunk : mutable_footer().row_groups[group].columns) {
      chunk.meta_data.__isset.bloom_filter_offset = false;
    }
  }
  return left;
}

std::vector<ByteRange> ParquetInput::RangesOf(size_t row_group, bool only_filtered) const {
  std::vector<ByteRange> ranges;
  const auto add = [&](const duckdb::ParquetColumnSchema& leaf) {
    if (is_flat_ && cache_ && cache_->chunks.Has(cache_->KeyOf(leaf, row_group))) return;
    const auto& chunk = footer().row_groups[row_group].columns[leaf.column_index].meta_data;
    const int64_t start = StartOf(chunk);
    if (start <= 0 || start >= info().size || chunk.total_compressed_size <= 0) return;
    ranges.push_back({start, start + std::min(chunk.total_compressed_size, info().size - start)});
  };
  const auto is_filtered = [&](size_t column) {
    const auto found = reader_->filters->filters.find(column);
    return found != reader_->filters->filters.end() &&
           found->second->filter_type != duckdb::TableFilterType::OPTIONAL_FILTER;
  };
  const auto& columns = reader_->column_indexes;
  only_filtered = only_filtered && reader_->filters &&
                  std::ranges::any_of(std::views::iota(size_t{0}, columns.size()), is_filtered);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (only_filtered && !is_filtered(i)) continue;
    ForEachLeaf(reader_->root_schema->children[columns[i].GetPrimaryIndex()], columns[i], add);
  }
  return ranges;
}

Prefetch ParquetInput::Fetch(std::vector<ByteRange> ranges) const {
  return bucket_->Fetch(std::move(ranges), reader_->allocator);
}

void ParquetInput::PrepareChunks(const duckdb::ParquetColumnSchema& column) {
  for (const duckdb::ParquetColumnSchema& child : column.children) PrepareChunks(child);
  if (!column.children.empty() || column.schema_type != duckdb::ParquetColumnSchemaType::COLUMN)
    return;
  for (duckdb_parquet::RowGroup& group : mutable_footer().row_groups) {
    duckdb_parquet::ColumnChunk& chunk = group.columns[column.column_index];
    layout_->CheckChunk(column, chunk);
    moved_->MoveIfNeeded(chunk.meta_data, column);
  }
}

ParquetCursor::ParquetCursor(duckdb::ClientContext& context, const ParquetInput& input)
    : context_(context), input_(input) {
  if (input.is_flat_) {
    Reading(input.location_, kDamaged, [&] {
      flat_ = std::make_unique<FlatCursor>(context, *input.reader_, *input.file_,
                                           !input.is_in_bucket(), input.cache_.get());
      if (input.reader_->filters)
        pruner_ = std::make_unique<RowGroupPruner>(context, *input.reader_);
    });
    return;
  }
  state_ = std::make_unique<duckdb::ParquetReaderScanState>();
  duckdb::vector<duckdb::LogicalType> types;
  for (const duckdb::ColumnIndex& column : input.reader_->column_indexes) {
    types.push_back(input.reader_->root_schema->children[column.GetPrimaryIndex()].type);
  }
  batch_.Initialize(context, types);
}

ParquetCursor::~ParquetCursor() = default;

void ParquetCursor::Start(size_t row_group) {
  Reading(input_.location_, kDamaged, [&] {
    if (flat_) return StartFlat(row_group);
    if (!transcoded_ && !input_.moved_->chunks().empty()) {
      // The reader keeps a handle that it finds in the state.
      transcoded_ = std::make_unique<TranscodedFile>(context_, *input_.reader_, *input_.moved_);
      state_->file_handle = transcoded_->Open();
    }
    input_.reader_->InitializeScan(context_, *state_, {row_group});
    StopEmptyReads(*state_->root_reader);
  });
}

void ParquetCursor::StartFlat(size_t row_group) {
  row_group_.reset();
  filtered_chunks_.clear();
  all_chunks_.reset();
  if (pruner_ && pruner_->Skips(row_group)) return;
  row_group_ = row_group;
  if (input_.is_in_bucket()) filtered_chunks_ = input_.Fetch(input_.RangesOf(row_group, true));
  flat_->Start(row_group);
}

size_t ParquetCursor::Next() {
  return Reading(input_.location_, kDamaged, [&]() -> size_t {
    if (flat_) {
      const size_t rows = row_group_ ? flat_->Next() : 0;
      if (rows > 0 && input_.is_in_bucket() && !all_chunks_) {
        all_chunks_ = input_.Fetch(input_.RangesOf(*row_group_, false));
      }
      return rows;
    }
    do {
      input_.reader_->Scan(context_, *state_, batch_);
    } while (batch_.size() == 0 && !state_->finished);
    return batch_.size();
  });
}

void ParquetCursor::Expect(std::span<const size_t> source_indexes, ThreadPool& pool) {
  if (flat_) Reading(input_.location_, kDamaged, [&] { flat_->Expect(source_indexes, pool); });
}

duckdb::Vector ParquetCursor::Get(const VectorConversion& column) {
  return Reading(input_.location_, kDamaged, [&] {
    if (!flat_) return column.Apply(batch_.data[column.source_index], batch_.size());
    if (column.kind == VectorConversion::Kind::kMissing) {
      return duckdb::Vector(duckdb::Value(column.type));
    }
    return column.Apply(flat_->Get(column.source_index), flat_->batch_size());
  });
}

}  // namespace lochan::engine::duck

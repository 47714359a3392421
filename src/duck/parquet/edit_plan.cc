#include "duck/parquet/edit_plan.h"

#include "core/error.h"
#include "duck/parquet/copyable_chunks.h"
#include "log/column_mapping.h"
#include "log/deletion_vectors.h"

namespace lochan::engine::duck {
namespace {

// A row group below both of these would slow every later scan, and is merged with its neighbours.
constexpr int64_t kFewestKeptRows = 65'536;
constexpr int64_t kFewestKeptBytes = int64_t{2} << 20;

bool IsWorthKeeping(const EditContext& context, int64_t rows, int64_t bytes) {
  const int64_t file_size = context.write.job.spec().target_file_size;
  return rows >= kFewestKeptRows || bytes >= std::min(kFewestKeptBytes, file_size / 4);
}

// The columns that are encoded beside copied ones cannot be cut into smaller row groups, so they
// must fit in memory. A guess, in which each leaf takes its share of the group's plain size.
bool FitsInMemory(const EditContext& context, const duckdb_parquet::RowGroup& group,
                  const std::vector<size_t>& copied) {
  const ParquetFormat& format = *context.write.format;
  size_t leaves = format.leaf_count();
  for (const size_t column : copied) leaves -= format.extents()[column].leaf_count;
  const double bytes_per_leaf = std::max(
      static_cast<double>(group.total_byte_size) / static_cast<double>(format.leaf_count()),
      static_cast<double>(group.num_rows) * sizeof(int64_t));
  return bytes_per_leaf * static_cast<double>(leaves) <=
         static_cast<double>(context.write.ShareOfMemory());
}

ByteRange RangeOf(const duckdb_parquet::RowGroup& group, int64_t file_size) {
  ByteRange range{file_size, 0};
  for (const auto& chunk : group.columns) {
    const int64_t start = StartOf(chunk.meta_data);
    const int64_t size = chunk.meta_data.total_compressed_size;
    if (start <= 0 || start >= file_size || size <= 0) continue;
    range = {std::min(range.start, start),
             std::max(range.end, start + std::min(size, file_size - start))};
  }
  return range.start < range.end ? range : ByteRange();
}

}  // namespace

std::unique_ptr<ParquetInput> EditContext::Open(const log::AddFile& file) const {
  activity.ThrowIfCanceled();
  const std::string location = snapshot->Locate(file.path);
  const bool by_id = log::MappingMode(snapshot->metadata()) == log::ColumnMappingMode::kId;
  const auto path = bucket_paths.find(&file);
  try {
    return std::make_unique<ParquetInput>(write.client, location, ColumnMatching{.by_id = by_id},
                                          path == bucket_paths.end() ? "" : path->second);
  } catch (const Error& error) {
    if (error.error_class() != "PATH_NOT_FOUND") throw;
    Fail("FAILED_READ_FILE.FILE_NOT_EXIST",
         "The data file {} does not exist. If it was deleted by hand, put it back, or run FSCK "
         "REPAIR TABLE to go on without its rows.",
         location);
  }
}

std::vector<EditPart> PlanParts(const EditContext& context, EditedFile& source) {
  const log::AddFile& file = *source.file;
  source.dropped |= log::ReadDeletionVector(context.write.job.store(), context.snapshot->root(),
                                            file.deletion_vector);
  const std::optional<int64_t> stated_rows = log::NumRecords(file);
  if (stated_rows && !IsWorthKeeping(context, *stated_rows, file.size)) {
    return {{&source,
             std::nullopt,
             *stated_rows - source.dropped.size(),
             file.size,
             {0, std::max<int64_t>(file.size, 0)}}};
  }

  const std::unique_ptr<ParquetInput> input = context.Open(file);
  const ParquetFormat& format = *context.write.format;
  const CopyableChunks chunks(format, file, input->footer());
  std::vector<EditPart> parts;
  int64_t first = 0;
  for (size_t index = 0; index < input->row_group_count(); ++index) {
    const duckdb_parquet::RowGroup& group = input->footer().row_groups[index];
    log::RowBitmap live;
    live.AddRange(first, first + group.num_rows);
    first += group.num_rows;
    live -= source.dropped;
    if (live.empty()) continue;
    EditPart& part = parts.emplace_back(&source, index, live.size());
    for (const auto& chunk : group.columns) {
      part.bytes += std::clamp<int64_t>(chunk.meta_data.total_compressed_size, 0, INT32_MAX);
    }
    part.range = RangeOf(group, input->info().size);
    if (part.live_rows < group.num_rows || !IsWorthKeeping(context, part.live_rows, part.bytes)) {
      continue;
    }
    for (size_t column = 0; column < format.schema().size(); ++column) {
      const auto changes = [&](const StoredPatch& patch) {
        return patch.Changes(source.id, live, column);
      };
      if (chunks.CanCopy(index, column) && !chunks.WouldShrink(index, column) &&
          std::ranges::none_of(context.patches, changes)) {
        part.copied_columns.push_back(column);
      }
    }
    if (!FitsInMemory(context, group, part.copied_columns)) part.copied_columns.clear();
  }
  return parts;
}

std::vector<EditTask> GroupIntoTasks(const EditContext& context, std::vector<EditPart> parts) {
  std::vector<EditTask> tasks;
  size_t rows = 0;
  size_t bytes = 0;
  for (EditPart& part : parts) {
    const bool joins = !tasks.empty() && tasks.back()[0].copied_columns.empty() &&
                       part.copied_columns.empty() && rows + part.live_rows <= kRowGroupRows &&
                       !context.write.IsFull(rows, bytes);
    if (!joins) {
      tasks.emplace_back();
      rows = bytes = 0;
    }
    rows += part.live_rows;
    bytes += part.bytes;
    tasks.back().push_back(std::move(part));
  }
  return tasks;
}

}  // namespace lochan::engine::duck

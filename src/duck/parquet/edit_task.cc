#include "duck/parquet/edit_task.h"

#include "core/error.h"
#include "duck/parquet/copyable_chunks.h"
#include "duck/types.h"

namespace lochan::engine::duck {
namespace {

// Some columns of one old file, with the patches applied and the dropped rows left out.
class EditedRows {
 public:
  EditedRows(const EditContext& context, const EditedFile& source, std::vector<size_t> columns)
      : source_(source), columns_(std::move(columns)), input_(context.Open(*source.file)) {
    duckdb::vector<duckdb::LogicalType> types;
    for (const size_t column : columns_) {
      const Field& field = context.write.format->schema()[column];
      conversions_.push_back(input_->Select(field));
      types.push_back(ToLogicalType(field.type));
    }
    input_->Prepare();
    cursor_.emplace(context.write.client, *input_);
    if (!types.empty()) batch_.InitializeEmpty(types);
    for (const StoredPatch& patch : context.patches) patches_.emplace_back(patch);
    for (const auto& group : footer().row_groups)
      starts_.push_back(starts_.back() + group.num_rows);
  }

  const EditedFile& source() const { return source_; }
  const duckdb_parquet::FileMetaData& footer() const { return input_->footer(); }
  std::shared_ptr<const storage::ObjectReader> file() const { return input_->file(); }

  void Read(const EditPart& part, const std::function<void(duckdb::DataChunk&)>& consume) {
    const size_t end = part.row_group ? *part.row_group + 1 : input_->row_group_count();
    for (size_t group = part.row_group.value_or(0); group < end; ++group) {
      int64_t position = starts_[group];
      cursor_->Start(group);
      while (const size_t rows = cursor_->Next()) {
        Fill(position, rows);
        if (batch_.size() > 0) consume(batch_);
        position += static_cast<int64_t>(rows);
      }
      CheckInvariant(position == starts_[group + 1], "a row group is read to its end");
    }
  }

 private:
  void Fill(int64_t position, size_t rows) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      batch_.data[i].Reference(cursor_->Get(conversions_[i]));
    }
    batch_.SetCardinality(rows);
    for (PatchCursor& patch : patches_) patch.Apply(source_.id, position, columns_, batch_);
    if (source_.dropped.empty()) return;
    duckdb::SelectionVector kept(STANDARD_VECTOR_SIZE);
    const size_t count = source_.dropped.SelectAbsent(position, rows, kept.data());
    if (count < rows) batch_.Slice(kept, count);
  }

  const EditedFile& source_;
  const std::vector<size_t> columns_;
  const std::unique_ptr<ParquetInput> input_;
  std::vector<VectorConversion> conversions_;
  std::optional<ParquetCursor> cursor_;
  std::deque<PatchCursor> patches_;
  std::vector<int64_t> starts_ = {0};  // Of each row group, and the end of the last.
  duckdb::DataChunk batch_;
};

std::vector<size_t> EncodedColumns(const ParquetFormat& format, const EditPart& part) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < format.schema().size(); ++column) {
    if (!std::ranges::binary_search(part.copied_columns, column)) columns.push_back(column);
  }
  return columns;
}

EncodedRowGroup Splice(const EditContext& context, const EditPart& part) {
  const ParquetFormat& format = *context.write.format;
  const std::vector<size_t> encoded = EncodedColumns(format, part);
  EditedRows rows(context, *part.source, encoded);
  RowGroupEncoder encoder(format, part.live_rows, encoded);
  if (!encoded.empty()) rows.Read(part, [&](duckdb::DataChunk& batch) { encoder.Append(batch); });
  EncodedRowGroup group = encoder.Finish();
  group.rows = part.live_rows;

  const CopyableChunks chunks(format, *part.source->file, rows.footer());
  for (const size_t column : part.copied_columns)
    chunks.Copy(*part.row_group, column, rows.file(), group);
  return group;
}

}  // namespace

void RunEditTask(const EditContext& context, const EditTask& task, EditPrefetcher& prefetcher,
                 const std::function<void(EncodedRowGroup)>& emit) {
  if (!task[0].copied_columns.empty()) {
    return prefetcher.With(task[0], [&] { emit(Splice(context, task[0])); });
  }

  const ParquetFormat& format = *context.write.format;
  size_t expected_rows = 0;
  for (const EditPart& part : task) expected_rows += part.live_rows;
  std::optional<RowGroupEncoder> encoder;
  const auto append = [&](duckdb::DataChunk& batch) {
    if (!encoder) encoder.emplace(format, std::min(expected_rows, kRowGroupRows));
    encoder->Append(batch);
    if (!context.write.IsFull(encoder->row_count(), encoder->bytes())) return;
    emit(encoder->Finish());
    encoder.reset();
  };
  std::optional<EditedRows> rows;
  for (const EditPart& part : task) {
    prefetcher.With(part, [&] {
      if (!rows || &rows->source() != part.source) {
        rows.emplace(context, *part.source, EncodedColumns(format, part));
      }
      rows->Read(part, append);
    });
  }
  if (encoder) emit(encoder->Finish());
}

}  // namespace lochan::engine::duck

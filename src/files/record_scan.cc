#include "files/record_scan.h"

#include <fmt/format.h>

#include <utility>

#include "core/error.h"
#include "core/json.h"
#include "exec/io/file_metadata.h"
#include "files/text_parts.h"
#include "plan/split_source.h"
#include "storage/location.h"

namespace lochan::engine::files {
namespace {

// A batch of large values ends early, since the memory limit cannot spill one.
constexpr size_t kMostBatchBytes = size_t{4} << 20;
constexpr size_t kItemBytes = 16;

size_t ValueBytes(const Value& value, const DataType& type) {
  if (value.is_null()) return 0;
  if (type.Is(TypeKind::kString) || type.Is(TypeKind::kBinary)) return value.AsString().size();
  if (type.Is(TypeKind::kVariant)) return value.AsList()[0].AsString().size();
  if (!type.IsNested()) return 0;
  // An array of numbers, such as an embedding, is large without any text.
  size_t bytes = type.Is(TypeKind::kStruct) ? 0 : value.AsList().size() * kItemBytes;
  for (size_t i = 0; const Value& item : value.AsList()) {
    if (type.Is(TypeKind::kMap)) {
      bytes +=
          ValueBytes(item.AsList()[0], type.key()) + ValueBytes(item.AsList()[1], type.value());
    } else {
      bytes += ValueBytes(item, type.Is(TypeKind::kArray) ? type.element() : type.fields()[i].type);
    }
    ++i;
  }
  return bytes;
}

struct Part {
  size_t file;
  size_t index = 0;
  std::shared_ptr<SharedByParts<PartOpener>> opener = nullptr;  // Null if it is the whole file.
};

class FileReader final : public BatchReader {
 public:
  FileReader(std::shared_ptr<const RecordScan> scan, Part part)
      : scan_(std::move(scan)),
        part_(std::move(part)),
        file_(scan_->files[part_.file]),
        record_(scan_->request.schema.size()) {}

  size_t Read(std::span<ColumnWriter* const> columns, size_t capacity) override {
    try {
      return ReadBatch(columns, capacity);
    } catch (const Error& error) {
      if (is_split_ && error.Is("MALFORMED_RECORD_IN_PARSING")) ThrowFirstError(columns);
      throw;
    }
  }

 private:
  size_t RescuedIndex() const { return record_.values.size() + file_.partition_values.size(); }

  size_t ReadBatch(std::span<ColumnWriter* const> columns, size_t capacity) {
    if (!std::exchange(is_open_, true)) Open(columns);
    size_t row = 0;
    for (size_t bytes = 0; records_ && row < capacity && bytes < kMostBatchBytes; ++row_index_) {
      if (!records_->Next(record_)) {
        if (bad_records_) std::exchange(bad_records_, nullptr)->Finish();
        records_ = nullptr;
        break;
      }
      const ScalarCell* const cells = record_.cells.data();
      for (const size_t i : data_columns_) bytes += WriteData(cells[i], i, row, *columns[i]);
      for (const size_t i : other_columns_) WriteOther(i, row, *columns[i]);
      bytes += record_.rescued.size();
      ++row;
    }
    return row;
  }

  void Open(std::span<ColumnWriter* const> columns) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] != nullptr)
        (i < record_.values.size() ? data_columns_ : other_columns_).push_back(i);
    }
    const std::string& location = file_.object.location;
    RecordRequest request = RequestFor(columns);
    // A row's index, and the one file of bad records, need a reader that starts at the top.
    const bool may_split = part_.opener && !scan_->bad_records_folder &&
                           !(scan_->with_metadata && columns.back() != nullptr);
    const PartOpener open =
        may_split ? part_.opener->Get([&] { return scan_->format->Split(location, request); })
                  : nullptr;
    is_split_ = open != nullptr;
    if (is_split_) {
      records_ = open(part_.index, std::move(request));
    } else if (part_.index == 0) {
      records_ = scan_->format->Open(location, std::move(request));
    }
  }

  // Which part fails first is chance. The error to show is the one that stands first in the file.
  void ThrowFirstError(std::span<ColumnWriter* const> columns) {
    constexpr size_t kRowsPerCheck = 4096;
    const auto whole = scan_->format->Open(file_.object.location, RequestFor(columns));
    Record record(record_.values.size());
    for (size_t row = 0; whole->Next(record); ++row) {
      if (row % kRowsPerCheck == 0) scan_->activity->ThrowIfCanceled();
    }
  }

  RecordRequest RequestFor(std::span<ColumnWriter* const> columns) {
    RecordRequest request = scan_->request;
    // Which rows are dropped, and what is rescued, must not depend on the columns of the query.
    const bool reads_rescued = request.rescues && columns[RescuedIndex()] != nullptr;
    const bool wants_all =
        request.rescues ? reads_rescued : request.tolerance.mode == ParseMode::kDropMalformed;
    // The mode PERMISSIVE asks for NULL.
    const bool loses_rescued = (!reads_rescued || scan_->loses_rescued) &&
                               request.tolerance.mode != ParseMode::kPermissive;
    for (size_t i = 0; i < request.schema.size(); ++i) {
      request.wanted.push_back(wants_all || columns[i] != nullptr);
      request.must_fit.push_back(loses_rescued && columns[i] != nullptr);
    }
    if (scan_->bad_records_folder) {
      request.tolerance.report = std::bind_front(&FileReader::KeepBadRecord, this);
    }
    return request;
  }

  // The name follows from the file's, so that reading it again adds nothing.
  void KeepBadRecord(int64_t line, std::string_view record, std::string_view problem) {
    const storage::ObjectInfo& file = file_.object;
    if (!bad_records_) {
      const uint64_t hash =
          CombineHashes(Value::String(file.location).Hash(), file.modified_millis);
      bad_records_ = scan_->store->Create(storage::JoinLocation(
          *scan_->bad_records_folder, fmt::format("bad_records/part-{:016x}.json", hash)));
    }
    bad_records_->Append(fmt::format("{{\"path\":{},\"line\":{},\"record\":{},\"reason\":{}}}\n",
                                     QuoteJson(storage::ToUri(file.location)), line,
                                     QuoteJson(record), QuoteJson(problem)));
  }

  // Gives the bytes of text and of items that it has written.
  [[gnu::always_inline]] size_t WriteData(const ScalarCell& cell, size_t column, size_t row,
                                          ColumnWriter& writer) const {
    switch (cell.kind) {
      case ScalarCell::Kind::kNull: writer.SetNull(row); return 0;
      case ScalarCell::Kind::kBool: writer.SetBool(row, cell.integer != 0); return 0;
      case ScalarCell::Kind::kInt:
        [[clang::always_inline]] writer.SetInt(row, cell.integer);
        return 0;
      case ScalarCell::Kind::kDecimal: writer.SetDecimal(row, cell.integer); return 0;
      case ScalarCell::Kind::kDouble:
        [[clang::always_inline]] writer.SetDouble(row, cell.floating);
        return 0;
      case ScalarCell::Kind::kText: writer.SetString(row, cell.text); return cell.text.size();
      case ScalarCell::Kind::kValue: break;
    }
    writer.SetValue(row, record_.values[column]);
    return ValueBytes(record_.values[column], scan_->request.schema[column].type);
  }

  void WriteOther(size_t column, size_t row, ColumnWriter& writer) {
    if (column < RescuedIndex()) {
      return writer.SetValue(row, file_.partition_values[column - record_.values.size()]);
    }
    if (column == RescuedIndex() && scan_->rescued_column) {
      if (record_.rescued.empty()) return writer.SetNull(row);
      return writer.SetString(row, fmt::format("{{{},\"_file_path\":{}}}", record_.rescued,
                                               QuoteJson(storage::ToUri(file_.Shown().location))));
    }
    if (file_fields_.empty()) file_fields_ = io::FileFieldValues(file_.Shown());
    Row metadata = file_fields_;
    metadata.push_back(Value::Int(row_index_));
    writer.SetValue(row, Value::List(std::move(metadata)));
  }

  std::shared_ptr<const RecordScan> scan_;
  const Part part_;
  const ParquetFile& file_;
  bool is_open_ = false;
  bool is_split_ = false;
  // The columns that the query needs: those of the records, and the rest.
  std::vector<size_t> data_columns_;
  std::vector<size_t> other_columns_;
  Row file_fields_;
  std::unique_ptr<RecordReader> records_;  // Null at the end.
  std::unique_ptr<storage::ObjectWriter> bad_records_;
  Record record_;
  int64_t row_index_ = 0;
};

class RecordSource final : public SplitSource {
 public:
  RecordSource(std::shared_ptr<const RecordScan> scan, bool splits) : scan_(std::move(scan)) {
    for (size_t file = 0; file < scan_->files.size(); ++file) {
      const size_t count =
          splits ? scan_->format->CountParts(scan_->files[file].object.location) : 1;
      const auto opener = count > 1 ? std::make_shared<SharedByParts<PartOpener>>() : nullptr;
      for (size_t index = 0; index < count; ++index) parts_.push_back({file, index, opener});
    }
  }

  std::string Describe() const override {
    return fmt::format("Scan {} files", scan_->files.size());
  }
  size_t part_count() const override { return parts_.size(); }

  std::unique_ptr<BatchReader> Open(size_t part) const override {
    return std::make_unique<FileReader>(scan_, parts_[part]);
  }

  std::shared_ptr<const BatchSource> Unsplit() const override {
    return std::make_shared<RecordSource>(scan_, /*splits=*/false);
  }

  std::optional<int64_t> EstimateRows() const override {
    constexpr int64_t kGuessedBytesPerRow = 64;
    int64_t bytes = 0;
    for (const ParquetFile& file : scan_->files) bytes += file.object.size;
    return bytes / kGuessedBytesPerRow + 1;
  }

 private:
  std::shared_ptr<const RecordScan> scan_;
  std::vector<Part> parts_;
};

}  // namespace

DataType PlainFileMetadataType() {
  Schema fields = io::FileFields();
  fields.push_back({"row_index", DataType::Long()});
  return DataType::Struct(std::move(fields));
}

PlanPtr ScanRecords(RecordScan scan) {
  Schema output = scan.request.schema;
  output.insert(output.end(), scan.partition_columns.begin(), scan.partition_columns.end());
  if (scan.rescued_column) output.push_back({*scan.rescued_column, DataType::String()});
  if (scan.with_metadata) output.push_back({"_metadata", PlainFileMetadataType()});
  if (scan.files.empty()) return Values(NewColumns(output), {});
  auto shared = std::make_shared<const RecordScan>(std::move(scan));
  return Scan(std::make_shared<RecordSource>(std::move(shared), /*splits=*/true),
              NewColumns(output));
}

}  // namespace lochan::engine::files

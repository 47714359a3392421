#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <numeric>

#include "duck/lowering.h"
#include "duck/parquet/filters.h"
#include "duck/parquet/io.h"
#include "duck/parquet/scan_details.h"
#include "duck/parquet/scan_queue.h"
#include "duck/types.h"

// DuckDB's Parquet reader under a table function of our own. Its parquet_scan would answer from
// footers that know no deletion vectors, and has no place to convert what one file holds.
namespace lochan::engine::duck {
namespace {

constexpr const char* kFunctionName = "lochan_scan";

class FileSource final : public TableSource, public std::enable_shared_from_this<FileSource> {
 public:
  explicit FileSource(std::shared_ptr<const io::FileScan> scan) : scan_(std::move(scan)) {}

  const io::FileScan& scan() const { return *scan_; }
  void NoteFilesRead(size_t count) const { files_read_ = count; }

  std::string Describe() const override {
    const size_t total = scan_->file_count();
    const size_t read = std::min<size_t>(files_read_, total);
    return fmt::format("Scan {} (files read: {}, files skipped: {})", scan_->name(), read,
                       total - read);
  }

  ParsedTable Lower(Lowering& lowering, const std::vector<Column>& /*output*/) const override {
    return ParsedTableCall(kFunctionName, {lowering.Pin(shared_from_this())});
  }

 private:
  std::shared_ptr<const io::FileScan> scan_;
  mutable std::atomic<size_t> files_read_ = SIZE_MAX;
};

struct StoreInfo final : duckdb::TableFunctionInfo {
  std::shared_ptr<storage::ObjectStore> store;
  ThreadPool* pool = nullptr;
};

// One use of a source in a query.
struct BoundScan final : duckdb::TableFunctionData {
  std::shared_ptr<const FileSource> source;
  std::shared_ptr<storage::ObjectStore> store;
  ThreadPool* pool = nullptr;
  Predicate predicate;
  io::FileIndexes files;  // Those that the filters leave.

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override {
    return duckdb::make_uniq<BoundScan>(*this);
  }
  bool SupportStatementCache() const override { return false; }

  std::vector<const io::ScanColumn*> Columns(const duckdb::vector<duckdb::ColumnIndex>& ids) const {
    std::vector<const io::ScanColumn*> columns;
    for (const duckdb::ColumnIndex& id : ids) {
      columns.push_back(id.IsVirtualColumn() ? nullptr
                                             : &source->scan().columns()[id.GetPrimaryIndex()]);
    }
    return columns;
  }
};

struct SharedState final : duckdb::GlobalTableFunctionState {
  std::optional<ScanQueue> queue;
  duckdb::vector<duckdb::idx_t> output_columns;
  duckdb::idx_t max_threads = 1;

  duckdb::idx_t MaxThreads() const override { return max_threads; }
};

class ThreadState final : public duckdb::LocalTableFunctionState {
 public:
  ThreadState(duckdb::ClientContext& context, ScanQueue& queue, ThreadPool& pool)
      : context_(context), queue_(queue), pool_(pool) {
    duckdb::vector<duckdb::LogicalType> types;
    for (const QueryColumn& column : queue.columns()) types.push_back(column.type);
    batch_.InitializeEmpty(types);
  }

  size_t sequence() const { return sequence_; }

  // The next rows that pass the filters, or a null pointer at the end.
  duckdb::DataChunk* Next() {
    while (true) {
      const size_t rows = cursor_ ? cursor_->Next() : 0;
      if (rows == 0 && !StartTask()) return nullptr;
      queue_.step().CountRows(static_cast<int64_t>(rows));
      had_rows_ = had_rows_ || rows > 0;
      if (rows > 0 && Fill(rows)) return &batch_;
    }
  }

 private:
  bool StartTask() {
    if (cursor_) queue_.NoteFinished(std::exchange(had_rows_, false));
    chunks_.clear();
    auto task = queue_.Next();
    if (!task || task->file != file_) {
      cursor_.reset();
      residual_.reset();
      file_ = task ? task->file : nullptr;
      if (!task) return false;
      cursor_.emplace(context_, *file_->input);
      if (file_->residual) residual_.emplace(context_, *file_->residual);
      ListSources();
    }
    sequence_ = task->sequence;
    chunks_ = std::move(task->chunks);
    cursor_->Start(task->row_group);
    return true;
  }

  bool IsFilled(size_t column) const { return residual_ || queue_.columns()[column].is_output; }

  void ListSources() {
    sources_.clear();
    for (size_t i = 0; i < file_->columns.size(); ++i) {
      const auto* conversion = std::get_if<VectorConversion>(&file_->columns[i]);
      if (IsFilled(i) && conversion != nullptr &&
          conversion->kind != VectorConversion::Kind::kMissing) {
        sources_.push_back(conversion->source_index);
      }
    }
  }

  bool Fill(size_t rows) {
    cursor_->Expect(sources_, pool_);
    for (size_t i = 0; i < file_->columns.size(); ++i) {
      if (!IsFilled(i)) continue;
      if (const auto* conversion = std::get_if<VectorConversion>(&file_->columns[i])) {
        batch_.data[i].Reference(cursor_->Get(*conversion));
      } else {
        // Referring to the value itself would keep the NULL marks of the batch before.
        batch_.data[i].Reference(duckdb::Vector(std::get<duckdb::Value>(file_->columns[i])));
      }
    }
    batch_.SetCardinality(rows);
    if (!residual_) return true;
    duckdb::SelectionVector passed(rows);
    const size_t count = residual_->SelectExpression(batch_, passed);
    if (count > 0 && count < rows) batch_.Slice(passed, count);
    return count > 0;
  }

  duckdb::ClientContext& context_;
  ScanQueue& queue_;
  ThreadPool& pool_;
  std::shared_ptr<const ScannedFile> file_;
  std::optional<ParquetCursor> cursor_;
  std::optional<duckdb::ExpressionExecutor> residual_;
  std::vector<size_t> sources_;  // The file's columns that fill a batch.
  duckdb::DataChunk batch_;
  Prefetch chunks_;
  size_t sequence_ = 0;
  bool had_rows_ = false;  // In this task.
};

duckdb::unique_ptr<duckdb::FunctionData> Bind(duckdb::ClientContext& /*context*/,
                                              duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<duckdb::LogicalType>& types,
                                              duckdb::vector<std::string>& names) {
  auto bound = duckdb::make_uniq<BoundScan>();
  bound->source = Pinned<const FileSource>(input.inputs[0]);
  bound->store = input.info->Cast<StoreInfo>().store;
  bound->pool = input.info->Cast<StoreInfo>().pool;
  bound->files.resize(bound->source->scan().file_count());
  std::iota(bound->files.begin(), bound->files.end(), 0);
  for (const io::ScanColumn& column : bound->source->scan().columns()) {
    types.push_back(ToLogicalType(column.output.type));
    names.push_back(ColumnName(column.output.id));
  }
  return bound;
}

// Sees every condition on this table alone, and leaves them all for DuckDB to apply.
void SkipFiles(duckdb::ClientContext& context, duckdb::LogicalGet& get, duckdb::FunctionData* data,
               duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters) {
  auto& bound = data->Cast<BoundScan>();
  const auto columns = bound.Columns(get.GetColumnIds());
  std::vector<Predicate> parts;
  for (const auto& filter : filters) parts.push_back(ToPredicate(*filter, columns));
  Predicate predicate = Predicate::And(parts);
  const io::FileScan& scan = bound.source->scan();
  if (!predicate.is_unknown()) scan.Skip(predicate, *bound.pool, bound.files);
  for (size_t i = 0; i < filters.size(); ++i) {
    if (parts[i].is_unknown()) SkipByConstants(context, *filters[i], columns, scan, bound.files);
  }
  bound.source->NoteFilesRead(bound.files.size());
  bound.predicate = Predicate::And({std::move(bound.predicate), std::move(predicate)});
}

// Follows a condition's columns down through projections and filters, to a scan of ours if any.
void SkipFilesBelow(duckdb::ClientContext& context,
                    duckdb::unique_ptr<duckdb::Expression> condition,
                    duckdb::LogicalOperator& node) {
  using Type = duckdb::LogicalOperatorType;
  using duckdb::BoundColumnRefExpression;
  if (node.type == Type::LOGICAL_GET) {
    auto& get = node.Cast<duckdb::LogicalGet>();
    if (get.function.name != kFunctionName) return;
    auto& bound = get.bind_data->Cast<BoundScan>();
    SkipByConstants(context, *condition, bound.Columns(get.GetColumnIds()), bound.source->scan(),
                    bound.files);
    bound.source->NoteFilesRead(bound.files.size());
    return;
  }
  bool reaches = node.type == Type::LOGICAL_FILTER || node.type == Type::LOGICAL_PROJECTION;
  if (node.type == Type::LOGICAL_PROJECTION) {
    duckdb::ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
        condition, [&](BoundColumnRefExpression& ref, duckdb::unique_ptr<duckdb::Expression>&) {
          const duckdb::Expression& value = *node.expressions[ref.binding.column_index];
          reaches = reaches && value.GetExpressionClass() == BoundColumnRefExpression::TYPE;
          if (reaches) ref.binding = value.Cast<BoundColumnRefExpression>().binding;
        });
  }
  if (reaches) SkipFilesBelow(context, std::move(condition), *node.children[0]);
}

// Lowering writes `a AND b` as CASE WHEN a THEN b ELSE FALSE END where b can fail.
void SkipFilesByConjuncts(duckdb::ClientContext& context, const duckdb::Expression& condition,
                          duckdb::LogicalOperator& input) {
  bool is_conjunction = condition.type == duckdb::ExpressionType::CONJUNCTION_AND;
  if (condition.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CASE) {
    const auto& choice = condition.Cast<duckdb::BoundCaseExpression>();
    is_conjunction =
        choice.case_checks.size() == 1 &&
        choice.else_expr->Equals(duckdb::BoundConstantExpression(duckdb::Value::BOOLEAN(false)));
  }
  if (!is_conjunction) return SkipFilesBelow(context, condition.Copy(), input);
  duckdb::ExpressionIterator::EnumerateChildren(condition, [&](const duckdb::Expression& part) {
    SkipFilesByConjuncts(context, part, input);
  });
}

// DuckDB leaves a condition that can fail, such as a cast, where the query has it.
void SkipFilesByUnpushedFilters(duckdb::OptimizerExtensionInput& input,
                                duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
  for (auto& child : plan->children) SkipFilesByUnpushedFilters(input, child);
  if (plan->type != duckdb::LogicalOperatorType::LOGICAL_FILTER) return;
  for (const auto& condition : plan->expressions) {
    if (condition->CanThrow()) SkipFilesByConjuncts(input.context, *condition, *plan->children[0]);
  }
}

duckdb::unique_ptr<duckdb::NodeStatistics> EstimateRows(duckdb::ClientContext& /*context*/,
                                                        const duckdb::FunctionData* data) {
  const auto& bound = data->Cast<BoundScan>();
  return duckdb::make_uniq<duckdb::NodeStatistics>(bound.source->scan().EstimateRows(bound.files));
}

std::vector<QueryColumn> QueryColumns(const BoundScan& bound,
                                      duckdb::TableFunctionInitInput& input) {
  std::vector<QueryColumn> columns;
  for (const duckdb::ColumnIndex& id : input.column_indexes) {
    if (id.IsVirtualColumn()) {
      columns.push_back({std::nullopt, duckdb::LogicalType::BOOLEAN, id});
    } else {
      const io::ScanColumn& column = bound.source->scan().columns()[id.GetPrimaryIndex()];
      columns.push_back({id.GetPrimaryIndex(), ToLogicalType(column.output.type), id});
    }
  }
  if (!input.filters) return columns;
  for (const auto& [position, filter] : input.filters->filters) {
    columns[position].filter = filter->Copy();
    // The filter may use fields that the rest of the query does not.
    columns[position].needed = duckdb::ColumnIndex(0);
  }
  return columns;
}

// By now the filters include what a join has learned from its other side.
io::FileIndexes FilesToRead(const BoundScan& bound, const std::vector<QueryColumn>& columns,
                            duckdb::TableFunctionInitInput& input) {
  io::FileIndexes files = bound.files;
  const auto scan_columns = bound.Columns(input.column_indexes);
  std::vector<Predicate> parts;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].filter) continue;
    const duckdb::BoundReferenceExpression column(columns[i].type, i);
    parts.push_back(ToPredicate(*columns[i].filter->ToExpression(column), scan_columns));
  }
  const Predicate predicate = Predicate::And(std::move(parts));
  if (!predicate.is_unknown()) bound.source->scan().Skip(predicate, *bound.pool, files);
  return files;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> Start(duckdb::ClientContext& context,
                                                           duckdb::TableFunctionInitInput& input) {
  const auto& bound = input.bind_data->Cast<BoundScan>();
  const io::FileScan& scan = bound.source->scan();
  scan.RecordRead(bound.predicate, bound.files);
  std::vector<QueryColumn> columns = QueryColumns(bound, input);
  io::FileIndexes files = FilesToRead(bound, columns, input);
  bound.source->NoteFilesRead(files.size());

  auto state = duckdb::make_uniq<SharedState>();
  state->output_columns = input.projection_ids;
  if (state->output_columns.empty()) {
    state->output_columns.resize(columns.size());
    std::iota(state->output_columns.begin(), state->output_columns.end(), 0);
  }
  if (!files.empty()) {
    state->max_threads = duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads();
  }
  for (const size_t column : state->output_columns) columns[column].is_output = true;
  state->queue.emplace(context, scan, *bound.store, std::move(files), std::move(columns),
                       state->max_threads);
  return state;
}

duckdb::unique_ptr<duckdb::LocalTableFunctionState> StartThread(
    duckdb::ExecutionContext& context, duckdb::TableFunctionInitInput& input,
    duckdb::GlobalTableFunctionState* shared) {
  return duckdb::make_uniq<ThreadState>(context.client, *shared->Cast<SharedState>().queue,
                                        *input.bind_data->Cast<BoundScan>().pool);
}

void Read(duckdb::ClientContext& /*context*/, duckdb::TableFunctionInput& input,
          duckdb::DataChunk& output) {
  if (duckdb::DataChunk* batch = input.local_state->Cast<ThreadState>().Next()) {
    output.ReferenceColumns(*batch, input.global_state->Cast<SharedState>().output_columns);
  }
}

}  // namespace

const void* ScanIdentity(const duckdb::LogicalGet& get) {
  if (get.function.name != kFunctionName) return nullptr;
  return get.bind_data->Cast<BoundScan>().source->scan().identity();
}

std::pair<duckdb::Value, duckdb::Value> EstimateBounds(const duckdb::LogicalGet& get,
                                                       const duckdb::ColumnIndex& column) {
  if (get.function.name != kFunctionName || column.IsVirtualColumn()) {
    return {duckdb::Value(), duckdb::Value()};
  }
  const auto& bound = get.bind_data->Cast<BoundScan>();
  const io::FileScan& scan = bound.source->scan();
  const DataType& type = scan.columns()[column.GetPrimaryIndex()].output.type;
  const auto [least, greatest] = scan.EstimateBounds(column.GetPrimaryIndex(), bound.files);
  return {ToDuckValue(least, type), ToDuckValue(greatest, type)};
}

void RegisterScan(Instance& database) {
  duckdb::TableFunction function(kFunctionName, {duckdb::LogicalType::UBIGINT}, Read, Bind, Start,
                                 StartThread);
  function.projection_pushdown = function.filter_pushdown = function.filter_prune = true;
  function.pushdown_complex_filter = SkipFiles;
  function.pushdown_expression = [](duckdb::ClientContext&, const duckdb::LogicalGet&,
                                    duckdb::Expression&) { return true; };
  function.cardinality = EstimateRows;
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    duckdb::InsertionOrderPreservingMap<std::string> details;
    details["Source"] = input.bind_data->Cast<BoundScan>().source->Describe();
    return details;
  };
  function.get_partition_data = [](duckdb::ClientContext&,
                                   duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<ThreadState>().sequence());
  };
  function.get_virtual_columns = [](duckdb::ClientContext&,
                                    duckdb::optional_ptr<duckdb::FunctionData>) {
    return duckdb::virtual_column_map_t{
        {duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", duckdb::LogicalType::BOOLEAN)}};
  };
  auto info = duckdb::make_shared_ptr<StoreInfo>();
  info->store = database.options().store;
  info->pool = &database.pool();
  function.function_info = std::move(info);
  database.Register(std::move(function));

  duckdb::OptimizerExtension extension;
  extension.optimize_function = SkipFilesByUnpushedFilters;
  duckdb::OptimizerExtension::Register(duckdb::DBConfig::GetConfig(database.instance()),
                                       std::move(extension));
}

}  // namespace lochan::engine::duck

namespace lochan::engine::io {

PlanPtr ScanFiles(std::shared_ptr<const FileScan> scan) {
  std::vector<Column> output;
  for (const ScanColumn& column : scan->columns()) output.push_back(column.output);
  return Scan(std::make_shared<duck::FileSource>(std::move(scan)), std::move(output));
}

}  // namespace lochan::engine::io

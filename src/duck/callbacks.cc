#include "duck/callbacks.h"

#include <duckdb/planner/operator/logical_get.hpp>

#include "core/activity.h"
#include "duck/dictionary_results.h"
#include "duck/errors.h"
#include "duck/kernel_writer.h"
#include "duck/types.h"
#include "plan/expr_origin.h"
#include "plan/split_source.h"
#include "plan/unbounded_kernel.h"
#include "plan/user_kernel.h"

// The pinned constant stays the first argument of both functions. DuckDB copies a plan by binding
// its functions again, so that is all it needs to copy ours.
namespace lochan::engine::duck {
namespace {

using duckdb::LogicalType;
using duckdb::VectorType;

constexpr auto kKernelFunction = "lochan_kernel";
constexpr auto kVolatileFunction = "lochan_volatile_kernel";
constexpr auto kTrueFunction = "lochan_true";
constexpr auto kScanFunction = "lochan_source";

template <typename T>
struct PinnedData final : duckdb::FunctionData {
  explicit PinnedData(std::shared_ptr<const T> pinned) : object(std::move(pinned)) {}

  static const T& Of(const duckdb::FunctionData& data) {
    return *static_cast<const PinnedData&>(data).object;
  }
  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override {
    return duckdb::make_uniq<PinnedData>(object);
  }
  bool Equals(const duckdb::FunctionData& other) const override {
    return &Of(other) == object.get();
  }

  std::shared_ptr<const T> object;
};

struct TypedKernel {
  KernelCall call;
  std::vector<DataType> parameters;
  DataType result;
  std::shared_ptr<const ExprOrigin> origin;
};

duckdb::unique_ptr<duckdb::FunctionData> BindKernel(
    duckdb::ClientContext& /*context*/, duckdb::ScalarFunction& function,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& args) {
  auto kernel = Pinned<const TypedKernel>(args[0]->Cast<duckdb::BoundConstantExpression>().value);
  function.arguments = {LogicalType::UBIGINT};
  for (const DataType& type : kernel->parameters) function.arguments.push_back(ToLogicalType(type));
  function.SetReturnType(ToLogicalType(kernel->result));
  return duckdb::make_uniq<PinnedData<TypedKernel>>(std::move(kernel));
}

void RunKernel(duckdb::DataChunk& args, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const TypedKernel& kernel =
      PinnedData<TypedKernel>::Of(*state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info);
  const auto evaluate = [&](duckdb::DataChunk& inputs, size_t rows, duckdb::Vector& output) {
    VectorViews views;
    for (size_t i = 0; i < kernel.parameters.size(); ++i) {
      views.Add(inputs.data[i + 1], rows, kernel.parameters[i]);
    }
    output.SetVectorType(VectorType::FLAT_VECTOR);
    KernelWriter writer(output, kernel.result);
    writer.ShowArguments(views.columns(), std::span(inputs.data).subspan(1), rows);
    (*kernel.call.kernel)(views.columns(), rows, writer);
  };
  const auto evaluate_all = [&](duckdb::DataChunk& inputs, duckdb::Vector& output) {
    evaluate(inputs, inputs.size(), output);
  };
  const bool is_pure = !kernel.call.is_volatile && !IsUserKernel(kernel.call);
  auto& known = duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<DictionaryResults>();
  if (is_pure && known.TryAnswer(args, std::cref(evaluate_all), result)) return;
  const size_t rows = is_pure && args.size() > 0 && args.AllConstant() ? 1 : args.size();
  try {
    evaluate(args, rows, result);
  } catch (const Error& error) {
    ThrowAsRowError(Explained(error, kernel.origin.get()));
  }
  if (rows == 1) result.SetVectorType(VectorType::CONSTANT_VECTOR);
}

duckdb::unique_ptr<duckdb::FunctionLocalState> StartKernel(
    duckdb::ExpressionState& /*state*/, const duckdb::BoundFunctionExpression& call,
    duckdb::FunctionData* data) {
  const Kernel& kernel = *PinnedData<TypedKernel>::Of(*data).call.kernel;
  return duckdb::make_uniq<DictionaryResults>(call, kernel.target<UnboundedKernel>() != nullptr);
}

duckdb::ScalarFunction KernelFunction(const char* name, duckdb::FunctionStability stability) {
  duckdb::ScalarFunction function(name, {LogicalType::UBIGINT}, LogicalType::ANY, RunKernel,
                                  BindKernel);
  function.varargs = LogicalType::ANY;
  function.SetStability(stability);
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  function.SetInitStateCallback(StartKernel);
  return function;
}

duckdb::ScalarFunction TrueFunction() {
  duckdb::ScalarFunction function(
      kTrueFunction, {LogicalType::ANY}, LogicalType::BOOLEAN,
      [](duckdb::DataChunk&, duckdb::ExpressionState&, duckdb::Vector& result) {
        result.Reference(duckdb::Value::BOOLEAN(true));
      });
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  return function;
}

struct ScanProgress final : duckdb::GlobalTableFunctionState {
  duckdb::idx_t MaxThreads() const override { return std::max<size_t>(part_count, 1); }

  std::vector<size_t> columns;
  size_t part_count = 0;
  std::atomic<size_t> next_part = 0;
  std::optional<Activity::Step> step;
};

struct PartProgress final : duckdb::LocalTableFunctionState {
  size_t part = 0;
  ChunkSource::Reader reader;
};

duckdb::unique_ptr<duckdb::FunctionData> BindScan(duckdb::ClientContext& /*context*/,
                                                  duckdb::TableFunctionBindInput& input,
                                                  duckdb::vector<LogicalType>& types,
                                                  duckdb::vector<std::string>& names) {
  auto source = Pinned<const ChunkSource>(input.inputs[0]);
  types = ChunkTypes(source->types());
  for (size_t i = 0; i < types.size(); ++i) names.push_back(StructFieldName(i));
  return duckdb::make_uniq<PinnedData<ChunkSource>>(std::move(source));
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> StartScan(
    duckdb::ClientContext& context, duckdb::TableFunctionInitInput& input) {
  auto progress = duckdb::make_uniq<ScanProgress>();
  progress->columns.assign(input.column_ids.begin(), input.column_ids.end());
  progress->part_count = PinnedData<ChunkSource>::Of(*input.bind_data).part_count();
  progress->step.emplace(ActivityOf(context), "Reading rows",
                         // A single part tells nothing until it ends.
                         progress->part_count > 1 ? static_cast<double>(progress->part_count) : 0);
  progress->step->Advance(0);
  return progress;
}

void ScanChunk(duckdb::ClientContext& context, duckdb::TableFunctionInput& input,
               duckdb::DataChunk& chunk) {
  auto& scan = static_cast<ScanProgress&>(*input.global_state);
  auto& own = static_cast<PartProgress&>(*input.local_state);
  while (chunk.size() == 0) {
    if (context.interrupted) throw duckdb::InterruptException();
    if (!own.reader) {
      const size_t part = scan.next_part++;
      if (part >= scan.part_count) return;
      own.part = part;
      own.reader = PinnedData<ChunkSource>::Of(*input.bind_data).Open(part, scan.columns);
    }
    chunk.Reset();
    own.reader(chunk);
    if (chunk.size() == 0) {
      own.reader = nullptr;
      scan.step->Advance(1);
    }
  }
  scan.step->CountRows(static_cast<int64_t>(chunk.size()));
}

duckdb::TableFunction ScanFunction() {
  duckdb::TableFunction function(kScanFunction, {LogicalType::UBIGINT}, ScanChunk, BindScan,
                                 StartScan);
  function.projection_pushdown = true;
  function.init_local =
      [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
         duckdb::GlobalTableFunctionState*) -> duckdb::unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<PartProgress>();
  };
  function.get_partition_data = [](duckdb::ClientContext&,
                                   duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(static_cast<PartProgress&>(*input.local_state).part);
  };
  function.cardinality = [](duckdb::ClientContext&, const duckdb::FunctionData* data) {
    // DuckDB takes a source without an estimate for one row, and would build hash tables on it.
    constexpr int64_t kGuess = 100'000;
    return duckdb::make_uniq<duckdb::NodeStatistics>(
        PinnedData<ChunkSource>::Of(*data).EstimateRows().value_or(kGuess));
  };
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    duckdb::InsertionOrderPreservingMap<std::string> details;
    details["Source"] = PinnedData<ChunkSource>::Of(*input.bind_data).Describe();
    return details;
  };
  return function;
}

class BatchChunks final : public ChunkSource {
 public:
  BatchChunks(std::shared_ptr<const BatchSource> source, std::vector<DataType> types)
      : source_(std::move(source)), types_(std::move(types)) {}

  const BatchSource& source() const { return *source_; }
  std::string Describe() const override { return source_->Describe(); }
  const std::vector<DataType>& types() const override { return types_; }
  std::optional<int64_t> EstimateRows() const override { return source_->EstimateRows(); }
  size_t part_count() const override { return source_->part_count(); }

  Reader Open(size_t part, const std::vector<size_t>& columns) const override {
    const std::shared_ptr<BatchReader> reader = source_->Open(part);
    return [this, reader, columns](duckdb::DataChunk& chunk) {
      std::deque<VectorWriter> writers;
      std::vector<ColumnWriter*> by_column(types_.size());
      for (size_t i = 0; i < columns.size(); ++i) {
        if (columns[i] < types_.size()) {
          by_column[columns[i]] = &writers.emplace_back(chunk.data[i], types_[columns[i]]);
        } else {
          chunk.data[i].Reference(duckdb::Value::BOOLEAN(true));
        }
      }
      chunk.SetCardinality(reader->Read(by_column, STANDARD_VECTOR_SIZE));
    };
  }

 private:
  std::shared_ptr<const BatchSource> source_;
  std::vector<DataType> types_;
};

// A query that needs no column would otherwise read the first, and fail on a value in it.
duckdb::virtual_column_map_t OfferNoColumn(duckdb::ClientContext& /*context*/,
                                           duckdb::optional_ptr<duckdb::FunctionData> data) {
  if (dynamic_cast<const BatchChunks*>(&PinnedData<ChunkSource>::Of(*data)) == nullptr) return {};
  return {{duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", LogicalType::BOOLEAN)}};
}

}  // namespace

void RegisterCallbacks(Instance& database) {
  database.Register(KernelFunction(kKernelFunction, duckdb::FunctionStability::CONSISTENT));
  database.Register(KernelFunction(kVolatileFunction, duckdb::FunctionStability::VOLATILE));
  database.Register(TrueFunction());
  duckdb::TableFunction scan = ScanFunction();
  scan.get_virtual_columns = OfferNoColumn;
  database.Register(std::move(scan));
}

duckdb::Value Lowering::PinKernel(const Expr& call) {
  const auto pin = [&] {
    TypedKernel kernel = {*call.As<KernelCall>(), {}, call.type, call.origin};
    for (const ExprPtr& arg : call.args) kernel.parameters.push_back(arg->type);
    return Pin(std::make_shared<const TypedKernel>(std::move(kernel)));
  };
  const auto [entry, is_new] =
      kernels_.try_emplace({call.As<KernelCall>()->kernel.get(), call.hash});
  if (is_new) entry->second = pin();
  return entry->second;
}

ParsedExpr CallKernel(Lowering& lowering, const Expr& call, ParsedExprs args) {
  args.insert(args.begin(), ParsedConstant(lowering.PinKernel(call)));
  return ParsedCall(call.As<KernelCall>()->is_volatile ? kVolatileFunction : kKernelFunction,
                    std::move(args));
}

ParsedExpr OpaqueTrue(ColumnId any_column) {
  ParsedExprs args;
  args.push_back(ParsedColumn(ColumnName(any_column)));
  return ParsedCall(kTrueFunction, std::move(args));
}

ParsedTable ChunkSource::Lower(Lowering& lowering, const std::vector<Column>& output) const {
  CheckInvariant(ChunkTypes(TypesOf(output)) == ChunkTypes(types()),
                 "a scan's columns have its source's types");
  return ParsedTableCall(kScanFunction, {lowering.Pin(shared_from_this())});
}

std::shared_ptr<const ChunkSource> ReadBatches(std::shared_ptr<const BatchSource> source,
                                               const std::vector<Column>& output) {
  return std::make_shared<BatchChunks>(std::move(source), TypesOf(output));
}

void ReadFilesWhole(duckdb::LogicalGet& scan) {
  if (scan.function.name != kScanFunction) return;
  const auto* chunks =
      dynamic_cast<const BatchChunks*>(&PinnedData<ChunkSource>::Of(*scan.bind_data));
  const auto* split = chunks ? dynamic_cast<const SplitSource*>(&chunks->source()) : nullptr;
  if (split == nullptr) return;
  scan.bind_data = duckdb::make_uniq<PinnedData<ChunkSource>>(
      std::make_shared<BatchChunks>(split->Unsplit(), chunks->types()));
}

duckdb::vector<LogicalType> ChunkTypes(const std::vector<DataType>& types) {
  duckdb::vector<LogicalType> result;
  for (const DataType& type : types) result.push_back(ToLogicalType(type));
  if (result.empty()) result.emplace_back(LogicalType::BOOLEAN);
  return result;
}

std::vector<DataType> TypesOf(const std::vector<Column>& columns) {
  std::vector<DataType> types;
  types.reserve(columns.size());
  for (const Column& column : columns) types.push_back(column.type);
  return types;
}

}  // namespace lochan::engine::duck

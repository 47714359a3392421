#pragma once

#include <memory>
#include <vector>

#include "duck/instance.h"
#include "duck/lowering.h"

// The two functions through which DuckDB calls our code: one for kernels, one for sources.
namespace lochan::engine::duck {

void RegisterCallbacks(Instance& database);

// `call` is a KernelCall, and `args` are its operands.
ParsedExpr CallKernel(Lowering& lowering, const Expr& call, ParsedExprs args);

// TRUE, in a form that the optimiser cannot see through.
ParsedExpr OpaqueTrue(ColumnId any_column);

// As BatchSource, but it fills DuckDB's vectors itself.
class ChunkSource : public TableSource, public std::enable_shared_from_this<ChunkSource> {
 public:
  // Fills an empty chunk, or leaves it empty to end the part.
  using Reader = std::function<void(duckdb::DataChunk& chunk)>;

  virtual const std::vector<DataType>& types() const = 0;
  virtual std::optional<int64_t> EstimateRows() const = 0;
  virtual size_t part_count() const = 0;
  // The chunks hold `columns`, which are indexes into types().
  virtual Reader Open(size_t part, const std::vector<size_t>& columns) const = 0;

  ParsedTable Lower(Lowering& lowering, const std::vector<Column>& output) const final;
};

std::shared_ptr<const ChunkSource> ReadBatches(std::shared_ptr<const BatchSource> source,
                                               const std::vector<Column>& output);

// If this scans a SplitSource, it then reads each file as one part.
void ReadFilesWhole(duckdb::LogicalGet& scan);

// `types` as DuckDB holds them, or one BOOLEAN if there are none.
duckdb::vector<duckdb::LogicalType> ChunkTypes(const std::vector<DataType>& types);
std::vector<DataType> TypesOf(const std::vector<Column>& columns);

}  // namespace lochan::engine::duck

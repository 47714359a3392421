#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "duck/duckdb_headers.h"

namespace lochan::engine::duck {

// Evaluates a deterministic function once for each entry of a Parquet dictionary, in place of once
// for each row. DuckDB does that only for functions that cannot fail. One for each call and thread.
//
// An entry may be one that a filter keeps away because it would fail, or take endless time or
// memory. After a failure the rows are evaluated themselves. A function whose cost has no bound
// gets only the entries of rows that have reached it.
class DictionaryResults final : public duckdb::FunctionLocalState {
 public:
  using Evaluate = std::function<void(duckdb::DataChunk& args, duckdb::Vector& result)>;

  // `is_unbounded` tells that the kernel is an UnboundedKernel.
  DictionaryResults(const duckdb::BoundFunctionExpression& call, bool is_unbounded);

  // False if the caller must evaluate the rows themselves.
  bool TryAnswer(duckdb::DataChunk& args, const Evaluate& evaluate, duckdb::Vector& result);

 private:
  void Start(const duckdb::Vector& input, const duckdb::LogicalType& type);
  // Finds the place of each row's entry in `used_`. Gives how many results these rows need.
  size_t Place(const duckdb::SelectionVector& entries, std::span<duckdb::sel_t> places);
  // False if an entry fails.
  bool EvaluateNewEntries(duckdb::DataChunk& args, size_t column, const Evaluate& evaluate,
                          const duckdb::LogicalType& type);

  // A column can be constant in one batch and differ in the next, as one side of a cross join does.
  // So results are kept only if all arguments but one are constants of the query.
  const bool has_one_input_;
  const bool is_unbounded_;
  std::string dictionary_id_;
  std::vector<duckdb::sel_t> used_;    // The entries to evaluate, in the order of their results.
  std::vector<duckdb::sel_t> places_;  // Of each entry in `used_`.
  duckdb::buffer_ptr<duckdb::VectorChildBuffer> results_;  // For the first `evaluated_` of `used_`.
  size_t evaluated_ = 0;
  size_t rows_waiting_ = 0;    // Since `results_` was made.
  bool needs_places_ = false;  // False if `used_` is the whole dictionary, in its order.
  bool has_failed_ = false;
};

}  // namespace lochan::engine::duck

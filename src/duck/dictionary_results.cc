#include "duck/dictionary_results.h"

#include <algorithm>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <numeric>

#include "core/error.h"

namespace lochan::engine::duck {
namespace {

using duckdb::DictionaryVector;
using duckdb::VectorType;

// All of a dictionary's results are held at once.
constexpr size_t kMostEntries = 4 * size_t{STANDARD_VECTOR_SIZE};
constexpr duckdb::sel_t kUnused = UINT32_MAX;

// DuckDB slices a struct by slicing its fields, so it is never a dictionary of whole values.
bool IsStruct(const duckdb::Vector& vector) {
  return vector.GetType().InternalType() == duckdb::PhysicalType::STRUCT;
}

// The one argument that is not constant, if it is a dictionary that lasts beyond this batch.
std::optional<size_t> DictionaryArgument(duckdb::DataChunk& args) {
  std::optional<size_t> found;
  for (size_t i = 0; i < args.ColumnCount(); ++i) {
    const duckdb::Vector& arg = args.data[i];
    if (arg.GetVectorType() == VectorType::CONSTANT_VECTOR) continue;
    if (found || arg.GetVectorType() != VectorType::DICTIONARY_VECTOR || IsStruct(arg) ||
        !DictionaryVector::DictionarySize(arg).IsValid() ||
        DictionaryVector::DictionarySize(arg).GetIndex() > kMostEntries ||
        DictionaryVector::DictionaryId(arg).empty()) {
      return std::nullopt;
    }
    found = i;
  }
  return found;
}

}  // namespace

DictionaryResults::DictionaryResults(const duckdb::BoundFunctionExpression& call, bool is_unbounded)
    : has_one_input_(std::ranges::count_if(
                         call.children, [](const auto& child) { return !child->IsFoldable(); }) ==
                     1),
      is_unbounded_(is_unbounded) {}

bool DictionaryResults::TryAnswer(duckdb::DataChunk& args, const Evaluate& evaluate,
                                  duckdb::Vector& result) {
  if (!has_one_input_) return false;
  const std::optional<size_t> column = DictionaryArgument(args);
  if (!column) return false;
  duckdb::Vector& input = args.data[*column];
  if (DictionaryVector::DictionaryId(input) != dictionary_id_) Start(input, result.GetType());
  if (has_failed_ || args.size() == 0) return false;
  duckdb::SelectionVector places = DictionaryVector::SelVector(input);
  size_t needed = used_.size();
  if (needs_places_) {
    places.Initialize(args.size());
    needed = Place(DictionaryVector::SelVector(input), {places.data(), args.size()});
  }
  rows_waiting_ += args.size();
  if (needed > evaluated_) {
    // Waiting for as many rows as there will be results means that this at most doubles the work.
    if (rows_waiting_ < used_.size()) return false;
    has_failed_ = !EvaluateNewEntries(args, *column, evaluate, result.GetType());
    if (has_failed_) return false;
  }
  if (IsStruct(result)) {
    result.Slice(results_->data, places, args.size());
  } else {
    result.Dictionary(results_, places);
  }
  return true;
}

void DictionaryResults::Start(const duckdb::Vector& input, const duckdb::LogicalType& type) {
  dictionary_id_ = DictionaryVector::DictionaryId(input);
  evaluated_ = rows_waiting_ = 0;
  has_failed_ = false;
  // A number or a date can say how large the result is to be, as in `repeat` and `sequence`.
  const bool may_grow = input.GetType().id() != duckdb::LogicalTypeId::VARCHAR &&
                        !duckdb::TypeIsConstantSize(type.InternalType());
  needs_places_ = is_unbounded_ || may_grow;
  const size_t size = DictionaryVector::DictionarySize(input).GetIndex();
  places_.assign(needs_places_ ? size : 0, kUnused);
  used_.resize(needs_places_ ? 0 : size);
  std::iota(used_.begin(), used_.end(), 0);
}

size_t DictionaryResults::Place(const duckdb::SelectionVector& entries,
                                std::span<duckdb::sel_t> places) {
  duckdb::sel_t* const known = places_.data();
  duckdb::sel_t last = 0;
  for (size_t row = 0; row < places.size(); ++row) {
    places[row] = known[entries.get_index(row)];
    last = std::max(last, places[row]);
  }
  if (last != kUnused) return last + 1;
  for (size_t row = 0; row < places.size(); ++row) {
    const size_t entry = entries.get_index(row);
    if (known[entry] == kUnused) {
      known[entry] = used_.size();
      used_.push_back(entry);
    }
    places[row] = known[entry];
  }
  needs_places_ = used_.size() < places_.size() || !std::ranges::is_sorted(used_);
  return used_.size();
}

// Later operators keep what they have computed from a dictionary, so a longer one is a new one.
bool DictionaryResults::EvaluateNewEntries(duckdb::DataChunk& args, size_t column,
                                           const Evaluate& evaluate,
                                           const duckdb::LogicalType& type) {
  auto results = DictionaryVector::CreateReusableDictionary(type, used_.size());
  if (evaluated_ > 0) {
    duckdb::VectorOperations::Copy(results_->data, results->data, evaluated_, 0, 0);
  }
  duckdb::DataChunk entries;
  entries.InitializeEmpty(args.GetTypes());
  entries.Reference(args);
  for (size_t first = evaluated_; first < used_.size(); first += STANDARD_VECTOR_SIZE) {
    const size_t count = std::min<size_t>(used_.size() - first, STANDARD_VECTOR_SIZE);
    entries.data[column].Slice(DictionaryVector::Child(args.data[column]),
                               duckdb::SelectionVector(&used_[first]), count);
    entries.SetCardinality(count);
    duckdb::Vector part(type);
    try {
      evaluate(entries, part);
    } catch (const Error&) {
      return false;  // If a row has that entry, the caller meets the error again.
    }
    duckdb::VectorOperations::Copy(part, results->data, count, 0, first);
  }
  results_ = std::move(results);
  evaluated_ = used_.size();
  rows_waiting_ = 0;
  return true;
}

}  // namespace lochan::engine::duck

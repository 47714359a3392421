#include "duck/parquet/flat/column_filter.h"

#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/selectivity_optional_filter.hpp>
#include <duckdb/storage/table/column_segment.hpp>
#include <numeric>

namespace lochan::engine::duck {
namespace {

using duckdb::ExpressionType;
using duckdb::PhysicalType;
using duckdb::TableFilterType;

constexpr size_t kBatchRows = STANDARD_VECTOR_SIZE;
constexpr size_t kRememberedRows = 8 * kBatchRows;
// An optional filter that lets more than this share pass rests for some batches.
constexpr double kMostUsefulShare = 0.7;
constexpr size_t kRestingBatches = 30;

template <typename Passes>
size_t KeepIf(const uint32_t* labels, size_t count, uint32_t* kept, Passes passes) {
  size_t size = 0;
#pragma unroll 4
  for (size_t i = 0; i < count; ++i) {
    const uint32_t label = labels[i];
    kept[size] = label;
    size += passes(i, label);
  }
  return size;
}

}  // namespace

ColumnFilter::ColumnFilter(duckdb::ClientContext& context, const duckdb::TableFilter& filter,
                           const duckdb::LogicalType& type, bool is_optional)
    : type_(type), is_optional_(is_optional) {
  Add(context, filter, false);
  if (empty()) return;
  values_ = std::make_unique<duckdb::DataChunk>();
  values_->Initialize(context, {type});
}

void ColumnFilter::Add(duckdb::ClientContext& context, const duckdb::TableFilter& filter,
                       bool is_optional) {
  if (filter.filter_type == TableFilterType::CONJUNCTION_AND) {
    for (const auto& part : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) {
      Add(context, *part, is_optional);
    }
  } else if (filter.filter_type == TableFilterType::OPTIONAL_FILTER) {
    // The other optional filters are meant only for statistics.
    if (const auto* tried = dynamic_cast<const duckdb::SelectivityOptionalFilter*>(&filter)) {
      Add(context, *tried->child_filter, true);
    }
  } else if (is_optional == is_optional_ && !NarrowRange(filter)) {
    conditions_.push_back({&filter, duckdb::TableFilterState::Initialize(context, filter)});
  }
}

// False if the filter is no bound on an integer.
bool ColumnFilter::NarrowRange(const duckdb::TableFilter& filter) {
  if (filter.filter_type != TableFilterType::CONSTANT_COMPARISON) return false;
  const auto& comparison = filter.Cast<duckdb::ConstantFilter>();
  const duckdb::Value& constant = comparison.constant;
  const PhysicalType physical = type_.InternalType();
  if (constant.type() != type_ || constant.IsNull() ||
      (physical != PhysicalType::INT32 && physical != PhysicalType::INT64)) {
    return false;
  }
  const int64_t bound = physical == PhysicalType::INT32 ? constant.GetValueUnsafe<int32_t>()
                                                        : constant.GetValueUnsafe<int64_t>();
  if (bound == INT64_MIN || bound == INT64_MAX) return false;
  IntegerRange range;
  switch (comparison.comparison_type) {
    case ExpressionType::COMPARE_EQUAL: range = {bound, bound}; break;
    case ExpressionType::COMPARE_LESSTHAN: range.most = bound - 1; break;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: range.most = bound; break;
    case ExpressionType::COMPARE_GREATERTHAN: range.least = bound + 1; break;
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: range.least = bound; break;
    default: return false;
  }
  const IntegerRange before = range_.value_or(IntegerRange());
  range_ = {std::max(before.least, range.least), std::min(before.most, range.most)};
  return true;
}

double ColumnFilter::merit() const {
  const bool is_cheap = uses_verdicts_ || conditions_.empty();
  const double cost = is_cheap ? 1 : type_.InternalType() == PhysicalType::VARCHAR ? 10 : 3;
  return static_cast<double>(tested_ - passed_ + 1) / static_cast<double>(tested_ + 1) / cost;
}

void ColumnFilter::StartRowGroup() {
  verdicts_.clear();
  resting_batches_ = 0;
}

bool ColumnFilter::Rests() {
  if (resting_batches_ == 0) return false;
  --resting_batches_;
  return true;
}

size_t ColumnFilter::Count(size_t tested, size_t passed) {
  if (tested_ > kRememberedRows) {
    tested_ /= 2;
    passed_ /= 2;
  }
  tested_ += tested;
  passed_ += passed;
  if (is_optional_ &&
      static_cast<double>(passed) > kMostUsefulShare * static_cast<double>(tested) &&
      static_cast<double>(passed_) > kMostUsefulShare * static_cast<double>(tested_)) {
    resting_batches_ = kRestingBatches;
  }
  return passed;
}

size_t ColumnFilter::Apply(duckdb::Vector& values, std::span<uint32_t> rows) {
  return Count(rows.size(), Test(values, rows));
}

size_t ColumnFilter::Apply(ChunkReader& chunk, std::span<uint32_t> rows, size_t rows_to_come) {
  uint32_t* kept = rows.data();
  chunk.ForEachPage(rows, [&](const PageSequence::Place& place, size_t start, size_t count) {
    const std::span<uint32_t> part = rows.subspan(start, count);
    const bool is_indexed = place.page->form == DecodedPage::Form::kIndexes;
    if (is_indexed && verdicts_.empty() && 4 * chunk.pages().dictionary()->rows <= rows_to_come) {
      TestEntries(chunk);
    }
    uses_verdicts_ = is_indexed && !verdicts_.empty();
    if (uses_verdicts_) {
      WithIndexWidth(place.page->width, [&]<typename Index>(Index) {
        const auto passes = [verdicts = verdicts_.data(), indexes = place.page->items,
                             first = place.first_row](size_t, uint32_t row) {
          return verdicts[LoadAt<Index>(indexes, row - first)];
        };
        kept += KeepIf(part.data(), count, kept, passes);
      });
      return;
    }
    values_->Reset();
    chunk.ReadFlat(part, 0, values_->data[0]);
    const size_t passed = Test(values_->data[0], part);
    std::memmove(kept, part.data(), passed * sizeof(uint32_t));
    kept += passed;
  });
  return Count(rows.size(), kept - rows.data());
}

void ColumnFilter::TestEntries(ChunkReader& chunk) {
  const DecodedPage& dictionary = *chunk.pages().dictionary();
  verdicts_.assign(dictionary.rows + 1, 0);
  std::array<uint32_t, kBatchRows> entries;
  for (size_t first = 0; first < verdicts_.size(); first += kBatchRows) {
    const std::span labels(entries.data(), std::min(kBatchRows, verdicts_.size() - first));
    std::iota(labels.begin(), labels.end(), first);
    duckdb::Vector values(type_, const_cast<uint8_t*>(dictionary.items) + first * dictionary.width);
    if (labels.back() == dictionary.rows) {
      duckdb::FlatVector::SetNull(values, labels.size() - 1, true);
    }
    for (const uint32_t entry : labels.first(Test(values, labels))) verdicts_[entry] = 1;
  }
}

// `values` is flat, and has a value for each label. Keeps the labels of those that pass, in order.
size_t ColumnFilter::Test(duckdb::Vector& values, std::span<uint32_t> labels) {
  if (conditions_.empty()) return TestRange(values, labels);
  duckdb::SelectionVector passed;
  duckdb::idx_t count = labels.size();
  if (range_) {
    passed = duckdb::SelectionVector(0, count);
    count = TestRange(values, {passed.data(), count});
  }
  duckdb::UnifiedVectorFormat format;
  values.ToUnifiedFormat(labels.size(), format);
  for (const Condition& condition : conditions_) {
    if (count == 0) return 0;
    duckdb::ColumnSegment::FilterSelection(passed, values, format, *condition.filter,
                                           *condition.state, labels.size(), count);
  }
  if (count == labels.size()) return count;
  // An OR gives the rows of its first part first.
  const std::span places(passed.data(), count);
  if (!std::ranges::is_sorted(places)) std::ranges::sort(places);
  for (size_t i = 0; i < count; ++i) labels[i] = labels[places[i]];
  return count;
}

size_t ColumnFilter::TestRange(duckdb::Vector& values, std::span<uint32_t> labels) const {
  if (range_->least > range_->most) return 0;
  const auto least = static_cast<uint64_t>(range_->least);
  const uint64_t extent = static_cast<uint64_t>(range_->most) - least;
  const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(values);
  const auto test = [&]<typename T>(T) {
    const auto holds = [data = values.GetData(), least, extent](size_t i, uint32_t /*label*/) {
      return static_cast<uint64_t>(int64_t{LoadAt<T>(data, i)}) - least <= extent;
    };
    if (validity.AllValid()) return KeepIf(labels.data(), labels.size(), labels.data(), holds);
    return KeepIf(labels.data(), labels.size(), labels.data(), [&](size_t i, uint32_t label) {
      return holds(i, label) && validity.RowIsValidUnsafe(i);
    });
  };
  return type_.InternalType() == PhysicalType::INT32 ? test(int32_t{}) : test(int64_t{});
}

}  // namespace lochan::engine::duck

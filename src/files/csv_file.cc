#include "files/csv_file.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/floating.h"
#include "core/text.h"
#include "files/cancel_point.h"
#include "values/formats/number_text.h"

namespace lochan::engine::files {
namespace {

// Spreadsheets leave no-break spaces too. Files that were joined leave a byte-order mark, which
// hides the quote after it.
std::string_view TrimName(std::string_view name) {
  if (name.starts_with("\uFEFF\"") && name.ends_with('"')) name = name.substr(4, name.size() - 5);
  for (size_t before = 0; std::exchange(before, name.size()) != name.size();) {
    name = Trim(name);
    for (const std::string_view blank : {"\u00A0", "\uFEFF"}) {
      if (name.starts_with(blank)) name.remove_prefix(blank.size());
      if (name.ends_with(blank)) name.remove_suffix(blank.size());
    }
  }
  return name;
}

// As in Spark, a name that occurs twice gets its position after it.
void MakeDistinct(std::vector<std::string>& names) {
  for (bool changed = true; std::exchange(changed, false);) {
    std::map<std::string, int> counts;
    for (const std::string& name : names) ++counts[FoldName(name)];
    for (size_t i = 0; i < names.size(); ++i) {
      if (counts[FoldName(names[i])] == 1) continue;
      names[i] += std::to_string(i);
      changed = true;
    }
  }
}

std::optional<double> ReadNumber(std::string_view cell, char decimal_mark) {
  const std::optional<std::string> plain = PlainNumber(Trim(cell), decimal_mark);
  return plain ? ParseDouble(*plain) : std::nullopt;
}

}  // namespace

bool IsTotalLabel(std::string_view cell) {
  static const std::set<std::string> kLabels = {"total",  "totals", "grand total", "sum",
                                                "summe",  "gesamt", "totale",      "totaal",
                                                "totalt", "suma"};
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return cell.find_first_of("TSGtsg") == 0 && kLabels.contains(AsciiLower(cell));
}

CsvFile::CsvFile(const CsvSettings& settings, const std::string& location,
                 const RecordRequest& request, std::optional<char> escape)
    : settings_(settings),
      request_(request),
      input_(*settings.context.store, location, settings.encoding),
      origin_(OriginOf(location, input_.window())),
      known_(settings.dialect) {
  for (int64_t row = 0; row < settings.skip_rows.value_or(0) && input_.ReadLine(); ++row) {
  }
  if (settings.skip_rows) input_.Extend();
  // This is Excel's way to name the separator.
  const std::string_view start = input_.window();
  if (start.starts_with("sep=") && start.find_first_of("\r\n") == 5 && !is_exact()) {
    if (!known_.separator) known_.separator = start.substr(4, 1);
    input_.ReadLine();
  }
  if (origin_ == CsvOrigin::kCommandLine && !known_.separator) known_.separator = ",";
  if (escape) known_.escape = escape;
  SettleEscape(input_.window());
  layout_ = FindLayout(input_, settings, known_, request, is_exact());
  UseDialect();
  input_.Consume(layout_.title_length);
  // Spreadsheets leave rows of bare separators above the header. An export's empty line is NULL.
  const bool skips_bare_rows = has_header() && settings.skip_rows != 0;
  bool has_record = ReadRecord();
  while (has_record &&
         (skips_bare_rows ? UsedWidth(fields()) == 0 : !is_exact() && splitter_.IsEmptyLine())) {
    has_record = ReadRecord();
  }
  if (has_header()) {
    if (has_record) ReadHeader();
    return;
  }
  length_ = 0;  // The record is read again, as the first row.
  if (request.schema_is_stated) fewest_fields_ = request.schema.size();
  names_.resize(request.schema_is_stated ? fewest_fields_ : std::max(layout_.used_width, width()));
  for (size_t i = 0; i < names_.size(); ++i) names_[i] = fmt::format("_c{}", i);
}

CsvFile::CsvFile(const CsvFile& whole, const RecordRequest& request, const TextPart& part,
                 std::optional<char> escape)
    : settings_(whole.settings_),
      request_(request),
      input_(part),
      origin_(whole.origin_),
      known_(whole.known_),
      layout_(whole.layout_),
      header_(whole.header_),
      names_(whole.names_),
      fewest_fields_(whole.fewest_fields_),
      has_header_notice_(whole.has_header_notice_) {
  known_.escape = escape;
  layout_.dialect.escape = escape.value_or(layout_.dialect.quote);
  UseDialect();
}

void CsvFile::UseDialect() {
  splitter_ = CsvSplitter(layout_.dialect);
  fields_ = {};
  if (!settings_.context.uses_fast_paths) return;
  // A record with a backslash may be the one that settles the escape.
  CsvDialect dialect = layout_.dialect;
  dialect.escape = known_.escape.value_or('\\');
  fast_splitter_ = FastCsvSplitter(dialect);
}

void CsvFile::SplitRecord() {
  length_ = splitter_.Split(input_.window());
  fields_ = splitter_.fields();
  is_simple_ = false;
}

bool CsvFile::ReadRecord() {
  do {
    input_.Consume(std::exchange(length_, 0));
    if (input_.window().empty()) input_.Extend();
    if (input_.window().empty()) return false;
    do {
      SplitRecord();
      if (SettleEscape(input_.window().substr(0, length_))) SplitRecord();
    } while (length_ == input_.window().size() && input_.Extend());
  } while (fields().empty());
  return true;
}

bool CsvFile::ReadSimpleRow() {
  input_.Consume(std::exchange(length_, 0));
  const std::string_view text = input_.window();
  const size_t length = input_.HasLeftPart() ? 0 : fast_splitter_.Split(text);
  if (length == 0) return false;
  fields_ = fast_splitter_.fields();
  is_simple_ = true;
  const bool may_be_blank = width() == 1 ? Trim(fields()[0]).empty() : length <= width() + 1;
  const bool fits = width() >= fewest_fields_ &&
                    (width() <= names_.size() || UsedWidth(fields()) <= names_.size());
  // Only the last row can be a total.
  const size_t next = text.find_first_not_of(layout_.dialect.separator[0], length);
  const bool may_be_last =
      next == std::string_view::npos || static_cast<uint8_t>(text[next]) <= ' ';
  if (may_be_blank || !fits || may_be_last || RepeatsHeader()) return false;
  length_ = length;
  return true;
}

int64_t CsvFile::SkipTo(int64_t offset) {
  constexpr int64_t kStride = int64_t{64} << 10;
  input_.Consume(std::exchange(length_, 0));
  while (input_.position() < offset) {
    const int64_t goal = std::min(offset, input_.position() + kStride);
    if (input_.position() + std::ssize(input_.window()) < goal) input_.Extend();
    // Above the first quote, each line feed ends a record.
    const std::string_view text = input_.window().substr(0, goal - input_.position());
    const size_t feed = text.substr(0, text.find(layout_.dialect.quote)).rfind('\n');
    if (feed != std::string_view::npos) input_.Consume(feed + 1);
    while (input_.position() < goal) {
      length_ = fast_splitter_.Split(input_.window());
      if (length_ == 0 && !ReadRecord()) return input_.position();
      input_.Consume(std::exchange(length_, 0));
    }
  }
  return input_.position();
}

// The first text in which the style matters has the whole file read both ways. Spark's \" wins over
// the "" of spreadsheets if it fits as well, unless a quoted backslash escapes nothing, which Spark
// never writes. Returns whether the splitter has changed.
bool CsvFile::SettleEscape(std::string_view text) {
  const char quote = known_.quote.value_or('"');
  if (known_.escape || text.find('\\') == std::string_view::npos ||
      text.find(quote) == std::string_view::npos) {
    return false;
  }
  const auto count_faults = [&](char escape) -> std::pair<size_t, bool> {
    size_t faults = 0;
    bool is_unlikely = escape == '\\' && origin_ == CsvOrigin::kCommandLine;
    try {
      CancelPoint cancel(settings_.context);
      for (CsvFile trial(settings_, input_.location(), request_, escape);; cancel.Pass()) {
        if (trial.ReadSimpleRow()) continue;
        if (!trial.ReadRecord()) break;
        // An open quote hides the faults of all the rows after it.
        if (trial.splitter_.fault() == CsvSplitter::Fault::kUnclosedQuote) return {SIZE_MAX, false};
        faults += !trial.splitter_.IsBare() && trial.FindFault() ? 1 : 0;
        is_unlikely |= trial.splitter_.has_idle_escape();
      }
    } catch (const Error& error) {
      if (!error.Is("MALFORMED_RECORD_IN_PARSING")) throw;
      faults = SIZE_MAX;
    }
    return {faults, is_unlikely};
  };
  const auto sparks = count_faults('\\');
  const bool is_sparks = sparks == decltype(sparks)() || sparks <= count_faults(quote);
  known_.escape = layout_.dialect.escape = is_sparks ? '\\' : quote;
  UseDialect();
  return true;
}

void CsvFile::ReadHeader() {
  if (splitter_.has_fault()) FailAtRecord(*FindFault());
  fewest_fields_ = UsedWidth(fields());
  // A separator at the end of every line adds no column.
  for (size_t i = 0; i < std::clamp(layout_.used_width, fewest_fields_, width()); ++i) {
    header_.emplace_back(TrimName(fields()[i]));
    names_.push_back(header_[i].empty() ? fmt::format("_c{}", i) : header_[i]);
  }
  MakeDistinct(names_);
  if (settings_.context.doubts_headers && HeaderMayBeData()) {
    FailAtRecord(
        "The first row has none of the names that the schema or the other files have, so it may be "
        "data. Give the file a header, or state a schema without the option header, so that files "
        "need none. If the row is a header, state the options header => true and skipRows => 0");
  }
  // One column of text may well hold its own name.
  const bool may_recur = header_.size() == 1 && !layout_.has_numbers;
  if (is_exact() || may_recur || std::ranges::all_of(header_, LooksNumeric)) header_.clear();
}

// A stated header is doubted only for a value. Years, and pandas's 0, 1, 2, are common as names.
bool CsvFile::HeaderMayBeData() const {
  const Schema& known = request_.schema;
  const bool is_named =
      std::ranges::any_of(MatchNames(known, names_), &std::optional<size_t>::has_value);
  if (known.empty() || names_.empty() || is_named) return false;
  if (!settings_.header) return true;
  const bool counts_columns = names_[0] == "0" && names_.back() == std::to_string(width() - 1);
  if (settings_.skip_rows || counts_columns) return false;
  for (size_t i = 0; i < std::min(header_.size(), known.size()); ++i) {
    const std::string& cell = header_[i];
    const bool is_year = cell.size() == 4 && cell >= "1900" && cell < "2100" && ParseInt64(cell);
    if (LooksNumeric(cell) && !is_year &&
        (!request_.schema_is_stated || settings_.text.Parse(cell, known[i].type))) {
      return true;
    }
  }
  return false;
}

std::optional<std::string> CsvFile::FindFault() const {
  if (splitter_.has_fault()) {
    return fmt::format("{}. Mend the line, or state the options quote and escape of read_files",
                       splitter_.fault() == CsvSplitter::Fault::kUnclosedQuote
                           ? "A quote is never closed"
                           : "Text follows the quote that closes a value");
  }
  if (width() >= fewest_fields_ && UsedWidth(fields()) <= names_.size()) return std::nullopt;
  return fmt::format(
      "The row has {} values separated by {}, but there are {} columns. Mend the line, state the "
      "option sep or skipRows of read_files, or choose the mode 'PERMISSIVE' or 'DROPMALFORMED'",
      width(), QuoteString(layout_.dialect.separator), names_.size());
}

bool CsvFile::RepeatsHeader() {
  if (header_.empty() || width() < header_.size()) return false;
  const auto cells = fields().first(header_.size());
  // The first letter nearly always tells.
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (!cells[0].empty() && is_visible(cells[0][0]) && is_visible(header_[0][0]) &&
      (cells[0][0] | 0x20) != (header_[0][0] | 0x20)) {
    return false;
  }
  if (!std::ranges::equal(cells, header_, EqualsIgnoreCase, TrimName)) return false;
  if (!std::ranges::equal(cells, header_, {}, TrimName) && !has_header_notice_->exchange(true))
    Notify("The header, repeated in another case, was left out");
  return true;
}

bool CsvFile::IsTotal() {
  if (settings_.dialect.separator || is_exact() || (!has_header() && !request_.schema_is_stated))
    return false;
  const auto label = std::ranges::find_if(fields(), [](auto cell) { return !cell.empty(); });
  if (label == fields().end() || !IsTotalLabel(Trim(*label))) return false;
  const std::string blanks = " \t\r\n" + layout_.dialect.separator;
  const auto is_last = [&] {
    return input_.window().find_first_not_of(blanks, length_) == std::string_view::npos;
  };
  while (is_last() && input_.Extend()) SplitRecord();
  if (!is_last()) return false;
  const bool is_sum = HoldsSums('.') || HoldsSums(',');
  Notify(is_sum ? "The row of totals was left out. To read it as data, state the option sep"
                : "The last row is labelled a total, but was read as data since it is not "
                  "plainly the sum of the rows above it");
  return is_sum;
}

// Whether each number of the current record, which is the last, is the sum of those above it.
bool CsvFile::HoldsSums(char decimal_mark) const {
  constexpr double kPrecisionOfSpreadsheets = 1e-14;
  std::vector<long double> sums(width());
  std::vector<long double> sizes(width());
  size_t rows = 0;
  CancelPoint cancel(settings_.context);
  for (CsvFile all(settings_, input_.location(), request_, known_.escape); all.ReadRecord();
       cancel.Pass()) {
    rows += all.splitter_.IsBare() ? 0 : 1;
    for (size_t i = 0; i < std::min(width(), all.width()); ++i) {
      const double number = ReadNumber(all.fields()[i], decimal_mark).value_or(0);
      sums[i] += number;
      sizes[i] += std::abs(number);
    }
  }
  size_t texts = 0;
  bool has_sum = false;
  for (size_t i = 0; i < width(); ++i) {
    const std::optional<double> total = ReadNumber(fields()[i], decimal_mark);
    if (!total && !LooksNumeric(Trim(fields()[i]))) {
      texts += Trim(fields()[i]).empty() ? 0 : 1;
      continue;
    }
    // The sums include the last record.
    if (!total || std::abs(sums[i] - 2 * *total) > sizes[i] * kPrecisionOfSpreadsheets)
      return false;
    has_sum = has_sum || sizes[i] > 0;
  }
  // Below a single row, equal numbers say little: other text beside the label shows it to be data.
  return has_sum && (rows > 2 || texts == 1);
}

bool CsvFile::Next() {
  if (null_rows_ > 0) {
    // A record beyond the part has only shown that the bare rows were not the last.
    return --null_rows_ > 0 || !input_.HasLeftPart();
  }
  if (ReadSimpleRow()) return true;
  // A row of bare separators is a row of NULLs, as in Spark. But spreadsheets leave such rows at
  // the end of a file, and anywhere in one that has a title or another separator.
  const bool keeps_bare_rows = !settings_.context.keeps_first_rules;
  const bool keeps_all = keeps_bare_rows && (is_exact() || settings_.dialect.separator);
  const bool is_sparks =
      keeps_bare_rows && layout_.title_length == 0 && layout_.dialect.separator == ",";
  size_t bare_rows = 0;
  while (ReadRecord() && (bare_rows > 0 || !input_.HasLeftPart())) {
    if (splitter_.IsEmptyLine() && !(keeps_all && is_exact() && names_.size() == 1)) continue;
    if (splitter_.IsBare() && (!keeps_all || width() < fewest_fields_)) {
      bare_rows += is_sparks && !input_.HasLeftPart() ? 1 : 0;
      continue;
    }
    if (RepeatsHeader() || IsTotal()) continue;
    const std::optional<std::string> fault = FindFault();
    // An open quote has swallowed the rows after it, which no mode may hide.
    if (splitter_.fault() == CsvSplitter::Fault::kUnclosedQuote) FailAtRecord(*fault);
    if (fault) Reject(*fault);
    if (fault && request_.tolerance.mode != ParseMode::kPermissive) continue;
    null_rows_ = bare_rows;
    return true;
  }
  return false;
}

bool CsvFile::IsEmptyString(size_t column) const {
  return !settings_.context.keeps_first_rules &&
         (is_simple_ ? fast_splitter_.IsQuoted(column) : splitter_.IsQuoted(column));
}

void CsvFile::Notify(std::string_view text) {
  notices_.push_back(fmt::format("{}, line {}: {}.", input_.location(), input_.LineAt(0), text));
}

void CsvFile::Reject(std::string_view problem) const {
  input_.Reject(length_, problem, request_.tolerance);
}

void CsvFile::FailAtRecord(std::string_view problem) const {
  input_.FailAtLine(input_.LineAt(0), problem);
}

}  // namespace lochan::engine::files

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "core/activity.h"
#include "core/error.h"
#include "core/json.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "exec/engine.h"
#include "files/cancel_point.h"
#include "files/column_profile.h"
#include "files/csv_parts.h"
#include "files/fast_values.h"
#include "files/text_parts.h"
#include "values/formats/number_text.h"

namespace lochan::engine::files {
namespace {

// How the file writes the numbers of a column: a decimal mark, kEitherMark, or '\0' for plainly.
char NotationOf(const CsvFile& file, const CsvSettings& settings, bool is_declared) {
  if (settings.decimal_mark != '\0') return settings.decimal_mark;
  const bool may_be_local = is_declared || settings.context.keeps_first_rules ||
                            (file.has_semicolons() && !settings.dialect.separator);
  return may_be_local ? kEitherMark : '\0';
}

CsvSettings TakeSettings(Options& options, const FormatContext& context) {
  // A quoted value may always span lines, and the other two only concern writing.
  for (const char* key : {"multiLine", "quoteAll", "escapeQuotes"}) options.TakeBool(key);
  const std::optional<std::string> mark = options.Take("decimalSeparator");
  if (mark && mark != "." && mark != ",") FailOption("decimalSeparator", *mark, "'.' or ','");
  return {.context = context,
          .encoding = options.Take("encoding", "charset"),
          .dialect = CsvDialectOptions::From(options),
          .header = options.TakeBool("header"),
          .skip_rows = options.TakeCount("skipRows"),
          .comment = options.TakeCharacter("comment").value_or('\0'),
          .null_text = options.Take("nullValue"),
          .decimal_mark = mark ? (*mark)[0] : '\0',
          .patterns = DatetimePatterns::From(options, context.time_zone)};
}

// By column, the marks with which a load has read numbers that read two ways, as 1.250 does.
using UsedMarks = std::vector<std::atomic<DecimalMarks>>;

// The marks that each of a file's columns has shown. The file's parts share them.
struct ShownMarks {
  std::vector<std::atomic<DecimalMarks>> by_column;
  std::once_flag sized;
  Mutex mutex;
  bool has_read_ahead GUARDED_BY(mutex) = false;
};

class CsvReader final : public RecordReader {
 public:
  using FileOpener = std::function<std::unique_ptr<CsvFile>(const RecordRequest& request)>;

  CsvReader(const CsvSettings& settings, const std::string& location, RecordRequest request,
            const FileOpener& open, UsedMarks& used, std::shared_ptr<ShownMarks> shown)
      : settings_(settings),
        location_(location),
        request_(std::move(request)),
        file_(open(request_)),
        used_(used),
        shown_(std::move(shown)) {
    std::call_once(shown_->sized, [&] {
      shown_->by_column = std::vector<std::atomic<DecimalMarks>>(file_->names().size());
    });
    MatchColumns();
    for (size_t i = 0; i < targets_.size(); ++i) {
      if (targets_[i] ? request_.wanted[*targets_[i]] : request_.rescues) AddSource(i);
    }
  }

  bool Next(Record& record) override {
    while (file_->Next()) {
      record.rescued.clear();
      if (Fill(record) || request_.tolerance.mode == ParseMode::kPermissive) return true;
    }
    for (const std::string& notice : file_->notices())
      settings_.context.engine->activity().Notify(notice);
    return false;
  }

 private:
  // One of the file's columns that the query needs.
  struct Source {
    size_t index;
    std::optional<size_t> target;
    FastParser parser = {};
    char notation = '\0';
    bool reads_ambiguous_point = false;  // Parse has read a number such as 1.250 that way.
  };

  void AddSource(size_t index) {
    Source& source = sources_.emplace_back(Source{index, targets_[index]});
    if (!source.target || !settings_.context.uses_fast_paths) return;
    source.parser = FastParser(request_.schema[*source.target].type, settings_.patterns);
    source.notation = NotationOf(*file_, settings_, request_.declared[*source.target]);
  }

  // By name where the header allows it. A header whose names differ from the schema's is taken by
  // position, as Spark takes it, unless that would put a column under another's name.
  void MatchColumns() {
    const Schema& schema = request_.schema;
    const std::vector<std::string>& names = file_->names();
    targets_ = MatchNames(schema, names);
    if (!request_.schema_is_stated) return;
    size_t found = 0;
    bool in_place = true;
    for (size_t i = 0; i < names.size(); ++i) {
      if (!file_->has_header()) targets_[i] = i;
      found += targets_[i] ? 1 : 0;
      in_place = in_place && targets_[i].value_or(i) == i;
    }
    if (found == schema.size() || found == names.size()) return;
    if (names.size() != schema.size() || !in_place) {
      file_->FailAtRecord(
          fmt::format("The header has the columns [{}], which do not match the schema's [{}]",
                      Join(names, ", "), Join(FieldNames(schema), ", ")));
    }
    for (size_t i = 0; i < names.size(); ++i) targets_[i] = i;
  }

  bool Fill(Record& record) {
    bool fits = true;
    const std::span<const std::string_view> texts = file_->raw_texts();
    ScalarCell* const cells = record.cells.data();
    for (Source& source : sources_) {
      const std::string_view text = source.index < texts.size() ? texts[source.index] : "";
      if (text.empty() || !source.target || !ParseSimple(text, source, cells[*source.target])) {
        FillColumn(source, record, fits);
      }
    }
    for (size_t i = targets_.size(); request_.rescues && i < file_->width(); ++i) {
      const std::string_view text = file_->TextOf(i).value_or("");
      if (!text.empty()) RescueUnknown(i, text, record);
    }
    return fits;
  }

  // A fraction is taken only where Parse would have nothing to note or to doubt.
  [[gnu::always_inline]] bool ParseSimple(std::string_view text, const Source& source,
                                          ScalarCell& cell) const {
    if (!source.parser.is_numeric()) return source.parser.Parse(text, cell);
    SimpleNumber number;
    if (!number.Scan(text)) return false;
    if (number.places > 0 && source.notation != '.') {
      const DecimalMarks shown = shown_->by_column[source.index];
      const bool is_settled = number.IsAmbiguous() ? source.reads_ambiguous_point
                                                   : source.notation == '\0' || shown == kPoint;
      if (!is_settled || source.notation == ',' || (shown & kComma) != 0) return false;
    }
    return source.parser.Convert(number, text, cell);
  }

  [[gnu::noinline]] void FillColumn(Source& source, Record& record, bool& fits) {
    const std::optional<std::string_view> text = file_->TextOf(source.index);
    if (!source.target) {
      if (!text.value_or("").empty()) RescueUnknown(source.index, *text, record);
    } else if (!text) {
      record.cells[*source.target].kind = ScalarCell::Kind::kNull;
    } else if (!ParseSimple(*text, source, record.cells[*source.target])) {
      FillValue(*text, source, record, fits);
    }
  }

  void FillValue(std::string_view text, Source& source, Record& record, bool& fits) {
    const size_t target = *source.target;
    const Field& column = request_.schema[target];
    std::optional<Value> value = Parse(text, source);
    if (!value && request_.rescues) {
      if (request_.must_fit[target]) file_->FailAtRecord(DescribeLoss(QuoteString(text), column));
      record.Rescue(column.name, QuoteJson(text));
    } else if (!value) {
      if (fits) file_->Reject(DescribeMismatch(QuoteString(text), column));
      fits = false;
    }
    record.cells[target].kind = ScalarCell::Kind::kValue;
    record.values[target] = std::move(value).value_or(Value::Null());
  }

  void RescueUnknown(size_t index, std::string_view text, Record& record) const {
    const std::string name =
        index < targets_.size() ? file_->names()[index] : fmt::format("_c{}", index);
    const auto is_name = [&](const std::string& other) { return EqualsIgnoreCase(name, other); };
    if (std::ranges::any_of(request_.partition_columns, is_name)) return;
    if (request_.loses_unknown) file_->FailAtRecord(DescribeUnknownLoss(QuoteString(text), name));
    record.Rescue(name, QuoteJson(text));
  }

  std::optional<Value> Parse(std::string_view text, Source& source) {
    const size_t column = *source.target;
    const DataType& type = request_.schema[column].type;
    if (type.Is(TypeKind::kBinary)) return Value::String(ReadBytes(text, file_->origin()));
    const bool is_inferred = !request_.declared[column];
    if (is_inferred && !SurvivesInference(text, type)) return std::nullopt;
    const char notation = NotationOf(*file_, settings_, !is_inferred);
    const size_t point = Trim(text).rfind('.');
    const bool is_local = notation == kEitherMark;
    // A plain 1.250 must be checked too, since another file of the load may be local.
    const bool may_clash = notation == '\0' && point + 4 == Trim(text).size();
    if (!type.IsNumeric() || text.find_first_of(".,") == std::string_view::npos ||
        !(is_local || may_clash)) {
      return settings_.text.Parse(text, type, is_local ? '.' : notation);
    }
    const NumberReadings number(Trim(text));
    // Inference takes 555.123.456 for a number only beside fractions.
    if (is_inferred && type.IsIntegral() && number.IsGroupedWhole() &&
        !settings_.context.keeps_first_rules) {
      return std::nullopt;
    }
    std::atomic<DecimalMarks>& shown = shown_->by_column[source.index];
    DecimalMarks mark = kPoint;
    if (is_local) {
      mark = number.IsAmbiguous() ? Settle(source.index, text) : number.Shown();
      Show(shown, number.Shown());
    }
    const bool is_doubtful = number.IsAmbiguous() && (mark == 0 || (used_[column] |= mark) != mark);
    if (!is_doubtful && shown != (kPoint | kComma)) {
      source.reads_ambiguous_point |=
          number.IsAmbiguous() && mark == kPoint && text.find('.') != std::string_view::npos;
      return settings_.text.Parse(text, type, !is_local ? notation : mark == kComma ? ',' : '.');
    }
    file_->FailAtRecord(fmt::format(
        "{} in the column {} {}. State the option decimalSeparator => '.' or ','",
        QuoteString(text), QuoteName(request_.schema[column].name),
        is_doubtful ? fmt::format("may be {} or {}", *number.with_point, *number.with_comma)
                    : "has another decimal mark than other numbers there"));
  }

  // Threads read these all the time, so a mark that is known is not written again.
  static void Show(std::atomic<DecimalMarks>& shown, DecimalMarks marks) {
    if ((shown & marks) != marks) shown |= marks;
  }

  // The marks that the column's other numbers show.
  DecimalMarks Settle(size_t index, std::string_view text) {
    if (!std::exchange(has_read_ahead_, true)) ReadAhead();
    const DecimalMarks shown = shown_->by_column[index];
    const auto load = [](const std::atomic<DecimalMarks>& marks) { return marks.load(); };
    // Spark's reading of 1.250 stands unless something in the file speaks of decimal commas.
    const bool presumes_point = shown == 0 && text.find('.') != std::string_view::npos &&
                                !file_->has_semicolons() &&
                                std::ranges::count(shown_->by_column, kComma, load) == 0;
    return presumes_point ? kPoint : shown;
  }

  // The first part of the file that needs to reads all of it once more.
  void ReadAhead() {
    const MutexLock lock(shown_->mutex);
    if (shown_->has_read_ahead) return;
    RecordRequest quiet = request_;
    quiet.tolerance.report = nullptr;
    CancelPoint cancel(settings_.context);
    for (CsvFile ahead(settings_, location_, quiet); ahead.Next(); cancel.Pass()) {
      for (size_t i = 0; i < targets_.size(); ++i) {
        if (targets_[i] && request_.schema[*targets_[i]].type.IsNumeric())
          Show(shown_->by_column[i], MarkOf(ahead.TextOf(i).value_or("")));
      }
    }
    shown_->has_read_ahead = true;
  }

  DecimalMarks MarkOf(std::string_view text) const {
    SimpleNumber number;
    if (!settings_.context.uses_fast_paths || !number.Scan(text)) {
      return NumberReadings(Trim(text)).Shown();
    }
    return number.places == 0 || number.IsAmbiguous() ? 0 : kPoint;
  }

  const CsvSettings& settings_;
  const std::string location_;
  const RecordRequest request_;
  const std::unique_ptr<CsvFile> file_;
  UsedMarks& used_;
  const std::shared_ptr<ShownMarks> shown_;
  std::vector<std::optional<size_t>> targets_;  // For each of the file's columns.
  std::vector<Source> sources_;
  bool has_read_ahead_ = false;
};

class CsvFiles final : public RecordFormat {
 public:
  CsvFiles(Options& options, const FormatContext& context)
      : settings_(TakeSettings(options, context)),
        infers_types_(options.TakeBool("inferSchema").value_or(context.infers_types)) {}

  Schema InferSchema(const Schema& known, ParseMode mode) const override {
    const std::vector<std::string>& locations = settings_.context.locations;
    RecordRequest request = {known, {}, {mode}};
    // The first file's names help to find the headers of the others.
    if (known.empty() && locations.size() > 1) {
      const CsvFile first(settings_, locations[0], request);
      for (const std::string& name : first.names()) request.schema.push_back({name, DataType()});
    }
    std::vector<std::vector<FileColumns>> files = InspectFiles<FileColumns>(
        settings_.context,
        [&](const std::string& location) {
          CsvFile file(settings_, location, request);
          return Inspect(file, request);
        },
        [&](const std::string& location) -> PartInspector<FileColumns> {
          const auto parts =
              infers_types_ ? CsvParts::Split(settings_, location, request) : nullptr;
          if (!parts) return nullptr;
          return [this, parts, &request](size_t part) {
            return Inspect(*parts->Open(part, request), request);
          };
        });
    Schema schema;
    std::vector<ColumnProfile> profiles;
    for (std::vector<FileColumns>& parts : files) {
      FileColumns& file = parts[0];
      for (const FileColumns& part : std::span(parts).subspan(1)) {
        for (size_t i = 0; i < file.size(); ++i) file[i].second.MergePart(part[i].second);
      }
      for (const auto& [name, profile] : file) {
        const size_t index = FindField(schema, name).value_or(schema.size());
        if (index == schema.size()) {
          schema.push_back({name, DataType::String()});
          profiles.emplace_back();
        }
        profiles[index].Merge(profile);
        schema[index].type = profiles[index].Type();
      }
    }
    return schema;
  }

  void CheckSchema(const Schema& schema) const override {
    for (const Field& field : schema) {
      if (!field.type.IsNested() && !field.type.Is(TypeKind::kVariant)) continue;
      Fail("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
           "CSV cannot hold the column {} of type {}. Read it as a STRING, and use from_json.",
           QuoteName(field.name), field.type.ToSql());
    }
  }

  std::unique_ptr<RecordReader> Open(const std::string& location,
                                     RecordRequest request) const override {
    const auto open = [&](const RecordRequest& own) {
      return std::make_unique<CsvFile>(settings_, location, own);
    };
    return Read(location, std::move(request), open, std::make_shared<ShownMarks>());
  }

  size_t CountParts(const std::string& location) const override {
    return settings_.context.CountParts(location);
  }

  PartOpener Split(const std::string& location, const RecordRequest& first) const override {
    const std::shared_ptr<CsvParts> parts = CsvParts::Split(settings_, location, first);
    if (!parts) return nullptr;
    return [this, location, parts, shown = std::make_shared<ShownMarks>()](size_t part,
                                                                           RecordRequest request) {
      const auto open = [&](const RecordRequest& own) { return parts->Open(part, own); };
      return Read(location, std::move(request), open, shown);
    };
  }

 private:
  using FileColumns = std::vector<std::pair<std::string, ColumnProfile>>;

  std::unique_ptr<RecordReader> Read(const std::string& location, RecordRequest request,
                                     const CsvReader::FileOpener& open,
                                     std::shared_ptr<ShownMarks> shown) const {
    std::call_once(opened_, [&] { used_marks_ = UsedMarks(request.schema.size()); });
    return std::make_unique<CsvReader>(settings_, location, std::move(request), open, used_marks_,
                                       std::move(shown));
  }

  FileColumns Inspect(CsvFile& file, const RecordRequest& request) const {
    FileColumns columns;
    for (const std::optional<size_t> known : MatchNames(request.schema, file.names()))
      columns.emplace_back(known ? request.schema[*known].name : file.names()[columns.size()],
                           ColumnProfile());
    const char notation = NotationOf(file, settings_, /*is_declared=*/false);
    const bool is_fast = settings_.context.uses_fast_paths && !settings_.patterns.date &&
                         !settings_.patterns.timestamp;
    CancelPoint cancel(settings_.context);
    for (YieldPoint pause; infers_types_ && file.Next(); pause.Pass()) {
      cancel.Pass();
      const std::span<const std::string_view> texts = file.raw_texts();
      for (size_t i = 0; auto& [name, profile] : columns) {
        const size_t index = i++;
        if (profile.is_text()) continue;
        const std::string_view text =
            index < texts.size() ? texts[index] : file.TextOf(index).value_or("");
        if (text.empty() || (is_fast && profile.AddSimple(text, notation))) continue;
        profile.Add(text, settings_.text, notation);
      }
    }
    return columns;
  }

  CsvSettings settings_;
  bool infers_types_;
  mutable std::once_flag opened_;
  mutable UsedMarks used_marks_;
};

}  // namespace

std::shared_ptr<const RecordFormat> CsvFormat(Options& options, const FormatContext& context) {
  return std::make_shared<CsvFiles>(options, context);
}

}  // namespace lochan::engine::files

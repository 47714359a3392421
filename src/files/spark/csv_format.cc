#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/json.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "exec/engine.h"
#include "files/cancel_point.h"
#include "files/fast_csv.h"
#include "files/spark/csv_values.h"
#include "files/spark/formats.h"
#include "files/spark/line_input.h"

namespace lochan::engine::files {
namespace {

CsvDialect TakeDialect(Options& options) {
  CsvDialect dialect = CsvDialectOptions::From(options).Over(
      {.escape = '\\', .comment = options.TakeCharacter("comment").value_or('\0')});
  if (dialect.separator == "\\\\") {
    dialect.separator = "\\";
  } else if (dialect.separator.find('\\') != std::string::npos) {
    FailOption("sep", dialect.separator, R"(the characters themselves, or \t or \\)");
  }
  const std::string handling = options.Take("unescapedQuoteHandling").value_or("STOP_AT_DELIMITER");
  if (!EqualsIgnoreCase(handling, "STOP_AT_DELIMITER")) {
    Unsupported("the unescapedQuoteHandling " + QuoteString(handling));
  }
  // They only bound the memory of Spark's parser.
  for (const char* key : {"maxColumns", "maxCharsPerColumn", "inputBufferSize"}) options.Take(key);
  return dialect;
}

struct SparkCsvSettings {
  LineSettings lines;
  CsvDialect dialect;
  CsvValues values;
  CorruptColumn corrupt;
  bool has_header;
  bool is_multi_line;
  bool checks_header;
  int64_t skip_rows;

  FastParser FastParserFor(const DataType& type) const {
    return lines.uses_fast_paths ? values.FastParserFor(type) : FastParser();
  }
};

// A file's records, without comments and blank lines.
class TokenizedFile {
 public:
  TokenizedFile(const SparkCsvSettings& settings, const std::string& location)
      : is_multi_line_(settings.is_multi_line),
        input_(settings.lines, location),
        tokenizer_(settings.dialect, is_multi_line_ ? input_.line_end() : "") {
    if (settings.lines.uses_fast_paths && !input_.has_stated_end()) {
      fast_splitter_ = FastCsvSplitter(settings.dialect);
    }
    for (int64_t skipped = 0; skipped < settings.skip_rows && Next();) ++skipped;
  }
  // Not for multiLine.
  TokenizedFile(const SparkCsvSettings& settings, const TextPart& part)
      : is_multi_line_(false),
        input_(settings.lines, part),
        tokenizer_(settings.dialect, ""),
        fast_splitter_(settings.dialect) {}

  bool Next() {
    if (NextSimple()) return true;
    while (const std::optional<std::string_view> text =
               is_multi_line_ ? NextRecord() : NextLine()) {
      text_ = *text;
      tokens_ = tokenizer_.tokens();
      if (!tokens().empty() && (is_multi_line_ || !Trim(text_).empty())) return true;
    }
    return false;
  }

  std::span<const CsvToken> tokens() const { return tokens_; }
  std::string_view text() const { return text_; }
  const LineInput& input() const { return input_; }

 private:
  bool NextSimple() {
    const auto measure = [&](std::string_view text) -> size_t {
      const size_t length = fast_splitter_.Split(text);
      if (length <= 2) return 0;
      const bool has_return = text[length - 2] == '\r';
      text_ = text.substr(0, length - (has_return ? 2 : 1));
      // With multiLine, a carriage return ends a record only in a file whose lines end so.
      if (is_multi_line_)
        return input_.line_end() == text.substr(text_.size(), length - text_.size()) ? length : 0;
      return Trim(text_).empty() ? 0 : length;
    };
    if (!input_.TryNext(measure)) return false;
    const std::span<const std::string_view> fields = fast_splitter_.fields();
    simple_tokens_.resize(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      simple_tokens_[i] = {fields[i], fast_splitter_.IsQuoted(i)};
    }
    tokens_ = simple_tokens_;
    return true;
  }

  std::optional<std::string_view> NextLine() {
    const std::optional<std::string_view> line = input_.NextLine();
    if (line) tokenizer_.Split(*line);
    return line;
  }

  std::optional<std::string_view> NextRecord() {
    std::optional<std::string_view> record =
        input_.Next([&](std::string_view text) { return tokenizer_.Split(text); });
    for (const char end : {'\n', '\r'}) {
      if (record && record->ends_with(end)) record->remove_suffix(1);
    }
    return record;
  }

  const bool is_multi_line_;
  LineInput input_;
  CsvTokenizer tokenizer_;
  FastCsvSplitter fast_splitter_;
  std::vector<CsvToken> simple_tokens_;
  std::span<const CsvToken> tokens_;
  std::string_view text_;
};

// Spark adds its position to a name that repeats, and names a column that has no name by it.
std::vector<std::string> ColumnNames(std::span<const CsvToken> first,
                                     const SparkCsvSettings& settings) {
  std::map<std::string, int> uses;
  for (const CsvToken& token : first) ++uses[FoldName(token.text)];
  std::vector<std::string> names;
  for (const CsvToken& token : first) {
    const std::string name(settings.has_header ? settings.values.TextOf(token).value_or("") : "");
    const bool is_distinct = !name.empty() && uses[FoldName(name)] <= 1;
    names.push_back(is_distinct ? name
                                : fmt::format("{}{}", name.empty() ? "_c" : name, names.size()));
  }
  return names;
}

using Header = std::optional<std::vector<std::string>>;

// Passes the header, if the options say that there is one.
Header TakeHeader(TokenizedFile& file, const SparkCsvSettings& settings) {
  if (!settings.has_header || !file.Next()) return std::nullopt;
  return ColumnNames(file.tokens(), settings);
}

class SparkCsvReader final : public RecordReader {
 public:
  SparkCsvReader(const SparkCsvSettings& settings, const std::string& location,
                 RecordRequest request)
      : settings_(settings), request_(std::move(request)), file_(settings, location) {
    MatchColumns(TakeHeader(file_, settings));
  }
  SparkCsvReader(const SparkCsvSettings& settings, const TextPart& part, const Header& header,
                 RecordRequest request)
      : settings_(settings), request_(std::move(request)), file_(settings, part) {
    MatchColumns(header);
  }

  bool Next(Record& record) override {
    while (file_.Next()) {
      record.rescued.clear();
      const std::string problem = Fill(record);
      if (corrupt_) {
        record.values[*corrupt_] =
            problem.empty() ? Value::Null() : Value::String(std::string(file_.text()));
      }
      if (problem.empty() || file_.input().KeepsMalformed(problem, request_.tolerance)) return true;
    }
    return false;
  }

 private:
  // One of the fields that must be read.
  struct Source {
    size_t index;
    size_t target;
    FastParser parser;
  };

  // Fields go to columns by position, whatever the header says.
  void MatchColumns(const Header& header) {
    for (size_t i = 0; i < request_.schema.size(); ++i) {
      if (i != corrupt_) targets_.emplace_back(i);
    }
    if (header) ReadHeader(*header);
    const bool reads_all = request_.tolerance.mode != ParseMode::kPermissive ||
                           (corrupt_ && request_.wanted[*corrupt_]);
    for (size_t i = 0; i < targets_.size(); ++i) {
      if (!targets_[i] || !(reads_all || request_.wanted[*targets_[i]])) continue;
      sources_.push_back(
          {i, *targets_[i], settings_.FastParserFor(request_.schema[*targets_[i]].type)});
    }
  }

  void ReadHeader(const std::vector<std::string>& names) {
    // An inferred schema has lost the columns that the folders give too.
    for (size_t i = 0; !request_.schema_is_stated && i < names.size(); ++i) {
      const auto is_name = [&](const std::string& key) { return EqualsIgnoreCase(key, names[i]); };
      if (i <= targets_.size() && std::ranges::any_of(request_.partition_columns, is_name))
        targets_.emplace(targets_.begin() + i);
    }
    const auto agrees = [&](const std::string& name, const std::optional<size_t>& target) {
      return !target || EqualsIgnoreCase(name, request_.schema[*target].name);
    };
    if (settings_.checks_header && !std::ranges::equal(names, targets_, agrees)) {
      Fail("MALFORMED_RECORD_IN_PARSING",
           "The header of {} has the columns [{}], and the schema has [{}]. With enforceSchema "
           "set to false, they must agree.",
           file_.input().location(), Join(names, ", "), Join(FieldNames(request_.schema), ", "));
    }
  }

  // Says what is wrong with the record, if anything is.
  std::string Fill(Record& record) const {
    const std::span<const CsvToken> tokens = file_.tokens();
    std::string problem;
    if (tokens.size() < targets_.size() || (tokens.size() > targets_.size() && !request_.rescues)) {
      problem = fmt::format("The record has {} fields, and the schema has {}", tokens.size(),
                            targets_.size());
    }
    for (const auto& [i, target, parser] : sources_) {
      const auto text = i < tokens.size() ? settings_.values.TextOf(tokens[i]) : std::nullopt;
      ScalarCell& cell = record.cells[target];
      cell.kind = ScalarCell::Kind::kNull;
      if (!text || parser.Parse(*text, cell)) continue;
      cell.kind = ScalarCell::Kind::kValue;
      const Field& column = request_.schema[target];
      std::optional<Value> value = settings_.values.Parse(*text, column.type);
      if (!value && request_.rescues) {
        record.Rescue(column.name, QuoteJson(*text));
      } else if (!value && problem.empty()) {
        problem = DescribeMismatch(QuoteString(*text), column);
      }
      record.values[target] = std::move(value).value_or(Value());
    }
    for (size_t i = targets_.size(); request_.rescues && i < tokens.size(); ++i) {
      if (const auto text = settings_.values.TextOf(tokens[i]))
        record.Rescue(fmt::format("_c{}", i), QuoteJson(*text));
    }
    return problem;
  }

  const SparkCsvSettings& settings_;
  const RecordRequest request_;
  const std::optional<size_t> corrupt_ = settings_.corrupt.Find(request_.schema);
  TokenizedFile file_;
  std::vector<std::optional<size_t>> targets_;  // The column of each field.
  std::vector<Source> sources_;
};

class SparkCsvFiles final : public RecordFormat {
 public:
  SparkCsvFiles(Options& options, const FormatContext& context)
      : settings_{LineSettings::From(options, context),
                  TakeDialect(options),
                  CsvValues(options, context.time_zone),
                  CorruptColumn(options),
                  options.TakeBool("header").value_or(false),
                  options.TakeBool("multiLine").value_or(false),
                  !options.TakeBool("enforceSchema").value_or(true),
                  options.TakeCount("skipRows").value_or(0)},
        infers_types_(options.TakeBool("inferSchema").value_or(false)),
        context_(context) {
    TakeInertOptions(options);
  }

  // The first record of the first file gives the columns.
  Schema InferSchema(const Schema& /*known*/, ParseMode /*mode*/) const override {
    for (const std::string& location : context_.locations) {
      TokenizedFile file(settings_, location);
      if (!file.Next()) continue;
      Schema schema;
      for (std::string& name : ColumnNames(file.tokens(), settings_)) {
        schema.push_back({std::move(name), DataType::Null()});
      }
      if (infers_types_) InferTypes(file.text(), schema);
      for (Field& column : schema) {
        if (column.type.Is(TypeKind::kNull)) column.type = DataType::String();
      }
      return schema;
    }
    return {};
  }

  void CheckSchema(const Schema& schema) const override {
    settings_.corrupt.Find(schema);
    for (const Field& field : schema) {
      if (!field.type.IsNested() && !field.type.Is(TypeKind::kVariant)) continue;
      Fail("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
           "CSV cannot hold the column {} of type {}. Read it as a STRING, and use from_json.",
           QuoteName(field.name), field.type.ToSql());
    }
  }

  std::unique_ptr<RecordReader> Open(const std::string& location,
                                     RecordRequest request) const override {
    return std::make_unique<SparkCsvReader>(settings_, location, std::move(request));
  }

  size_t CountParts(const std::string& location) const override {
    return settings_.is_multi_line ? 1 : context_.CountParts(location);
  }

  PartOpener Split(const std::string& location, const RecordRequest& /*request*/) const override {
    TokenizedFile file(settings_, location);
    const Header header = TakeHeader(file, settings_);
    const PartFinder find = file.input().Split(CountParts(location));
    if (!find) return nullptr;
    return [this, header, find](size_t part, RecordRequest request) {
      return std::make_unique<SparkCsvReader>(settings_, find(part), header, std::move(request));
    };
  }

 private:
  using Types = std::vector<DataType>;

  struct Findings {
    Types types;
    TextPart part = {};
  };

  void InferTypes(std::string_view header, Schema& schema) const {
    const Types none(schema.size());
    const std::vector<std::vector<Findings>> files = InspectFiles<Findings>(
        context_,
        [&](const std::string& location) {
          return Findings{Widen(none, {settings_, location}, header)};
        },
        [&](const std::string& location) -> PartInspector<Findings> {
          if (CountParts(location) == 1) return nullptr;
          const PartFinder find =
              TokenizedFile(settings_, location).input().Split(CountParts(location));
          if (!find) return nullptr;
          return [&, find](size_t index) {
            const TextPart part = find(index);
            return Findings{Widen(none, {settings_, part}, header), part};
          };
        });
    for (const std::vector<Findings>& parts : files) {
      Types types = parts[0].types;
      for (const Findings& next : std::span(parts).subspan(1)) {
        if (!Merge(types, next.types)) types = Widen(types, {settings_, next.part}, header);
      }
      for (size_t i = 0; i < schema.size(); ++i)
        schema[i].type = settings_.values.Common(schema[i].type, types[i]);
    }
  }

  // What a text makes of a type depends on the type so far, so the types of two parts do not always
  // tell those of both. Then it is false, and changes nothing.
  bool Merge(Types& so_far, const Types& next) const {
    const auto is_clear = [](const DataType& a, const DataType& b) {
      const auto is_binary = [](const DataType& type) {
        return type.IsIntegral() || type.IsFloating();
      };
      return a == b || a.Is(TypeKind::kNull) || b.Is(TypeKind::kNull) || a.Is(TypeKind::kString) ||
             (is_binary(a) && is_binary(b));
    };
    if (!std::ranges::equal(so_far, next, is_clear)) return false;
    for (size_t i = 0; i < next.size(); ++i)
      so_far[i] = settings_.values.Common(so_far[i], next[i]);
    return true;
  }

  Types Widen(Types types, TokenizedFile file, std::string_view header) const {
    std::vector<FastParser> parsers;
    for (const DataType& type : types) parsers.push_back(settings_.FastParserFor(type));
    if (settings_.has_header && settings_.is_multi_line) file.Next();
    ScalarCell cell;
    CancelPoint cancel(context_);
    for (YieldPoint pause; file.Next(); pause.Pass()) {
      cancel.Pass();
      // By lines, Spark knows a header by its text, and not by its place.
      if (settings_.has_header && !settings_.is_multi_line && file.text() == header) continue;
      for (size_t i = 0; i < std::min(types.size(), file.tokens().size()); ++i) {
        if (types[i].Is(TypeKind::kString)) continue;
        const std::string_view text = settings_.values.TextOf(file.tokens()[i]).value_or("");
        if (text.empty() || parsers[i].Parse(text, cell)) continue;
        DataType wider = settings_.values.Widen(types[i], text);
        if (wider == types[i]) continue;
        types[i] = std::move(wider);
        parsers[i] = settings_.FastParserFor(types[i]);
      }
    }
    return types;
  }

  const SparkCsvSettings settings_;
  const bool infers_types_;
  const FormatContext context_;
};

}  // namespace

std::shared_ptr<const RecordFormat> SparkCsvFormat(Options& options, const FormatContext& context) {
  return std::make_shared<SparkCsvFiles>(options, context);
}

}  // namespace lochan::engine::files

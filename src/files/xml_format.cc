#include "files/xml_format.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/json.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "exec/engine.h"
#include "files/cancel_point.h"
#include "files/spark/line_input.h"
#include "values/xml/xml_shape.h"
#include "values/xml/xml_values.h"

namespace lochan::engine::files {
namespace {

struct XmlSettings {
  std::shared_ptr<storage::ObjectStore> store;
  XmlRules rules;
  XmlParser::Settings parser;
  CorruptColumn corrupt;
  std::optional<std::string> variant_column;  // It takes each record whole.

  bool is_spark() const { return rules.text.dialect() == Dialect::kSpark; }
};

// A file's records, of which only those of one chunk are in memory.
class XmlRecords {
 public:
  XmlRecords(const XmlSettings& settings, std::string location)
      : location_(std::move(location)),
        bytes_(OpenBytes(*settings.store, location_)),
        parser_(settings.parser) {}

  // Empty at the end of the file, and at a fault.
  std::optional<XmlRecord> Next() {
    while (true) {
      if (std::optional<XmlRecord> record = parser_.Pop()) return record;
      if (has_ended_ || parser_.fault()) return std::nullopt;
      std::string chunk(kChunkBytes, '\0');
      chunk.resize(bytes_->Read(chunk));
      has_ended_ = chunk.size() < kChunkBytes;
      if (start_.empty() && has_ended_ && IsXmlBlank(chunk)) return std::nullopt;
      parser_.Feed(chunk, has_ended_);
      if (start_.empty()) start_ = std::move(chunk);
    }
  }

  const std::optional<XmlFault>& fault() const { return parser_.fault(); }
  std::string FirstChunk() const { return MakeValidUtf8(start_); }

  [[noreturn]] void FailAtLine(int64_t line, std::string_view problem) const {
    Fail("MALFORMED_RECORD_IN_PARSING", "{}, line {}: {}.", location_, line, problem);
  }
  [[noreturn]] void FailAtFault() const { FailAtLine(fault()->line, fault()->problem); }

 private:
  static constexpr size_t kChunkBytes = size_t{64} << 10;

  const std::string location_;
  const std::unique_ptr<ByteInput> bytes_;
  XmlParser parser_;
  std::string start_;
  bool has_ended_ = false;
};

// For each name of a member of the record, its XML or text as JSON. Several make an array.
std::map<std::string, std::string> SpellMembers(const XmlNode& record, const XmlRules& rules) {
  std::map<std::string, Json> members;
  rules.ForEachMember(record, [&](const XmlMember& member) {
    std::string text(member.text);
    if (member.element != nullptr && rules.IsPlain(*member.element)) {
      for (const XmlNode& child : member.element->children) text += child.text;
    } else if (member.element != nullptr) {
      text = SpellXml(*member.element);
    }
    members.try_emplace(FoldName(member.name), Json::Array())
        .first->second.Append(Json::String(std::move(text)));
  });
  std::map<std::string, std::string> spelled;
  for (const auto& [name, texts] : members) {
    spelled[name] = (texts.items().size() == 1 ? texts.items()[0] : texts).Dump();
  }
  return spelled;
}

class XmlReader final : public RecordReader {
 public:
  XmlReader(const XmlSettings& settings, const std::string& location, RecordRequest request)
      : settings_(settings),
        request_(std::move(request)),
        corrupt_(settings.is_spark() ? settings.corrupt.Find(request_.schema) : std::nullopt),
        records_(settings, location) {
    conversion_.is_thorough = request_.rescues || !settings.is_spark();
    if (settings.is_spark()) return;
    conversion_.inferred = request_.declared;
    conversion_.inferred.flip();
  }

  bool Next(Record& record) override {
    record.rescued.clear();
    while (const std::optional<XmlRecord> found = records_.Next()) {
      if (Fill(*found, record)) return true;
    }
    if (!records_.fault() || std::exchange(told_fault_, true)) return false;
    // The rest of the file is lost, so no mode passes over this unless a row can say so.
    if (!corrupt_ || request_.tolerance.mode != ParseMode::kPermissive) records_.FailAtFault();
    std::ranges::fill(record.values, Value::Null());
    record.values[*corrupt_] = Value::String(records_.FirstChunk());
    return true;
  }

 private:
  // Whether the record makes a row.
  bool Fill(const XmlRecord& found, Record& record) const {
    const XmlRules& rules = settings_.rules;
    if (settings_.variant_column) {
      std::ranges::fill(record.values, Value::Null());
      record.values[*FindField(request_.schema, *settings_.variant_column)] =
          XmlToVariant(found.element, rules);
      return true;
    }
    std::vector<XmlLoss> losses;
    record.values = ConvertXmlRecord(found.element, request_.schema, rules, conversion_, losses);
    std::erase_if(losses, [&](const XmlLoss& loss) {
      if (loss.field && !settings_.is_spark() && !request_.wanted[*loss.field]) return true;
      return !loss.is_mismatch &&
             (!request_.rescues || std::ranges::count(request_.partition_columns, loss.name) > 0);
    });
    if (losses.empty()) return true;
    std::map<std::string, std::string> spelled = SpellMembers(found.element, rules);
    if (!request_.rescues) {
      return Reject(
          found,
          DescribeMismatch(spelled[FoldName(losses[0].name)], request_.schema[*losses[0].field]),
          record);
    }
    for (const XmlLoss& loss : losses) {
      const std::string& json = spelled[FoldName(loss.name)];
      if (loss.is_mismatch && request_.must_fit[*loss.field])
        records_.FailAtLine(found.line, DescribeLoss(json, request_.schema[*loss.field]));
      if (request_.loses_unknown)
        records_.FailAtLine(found.line, DescribeUnknownLoss(json, loss.name));
    }
    for (const XmlLoss& loss : losses) {
      if (const auto once = spelled.extract(FoldName(loss.name)))
        record.Rescue(loss.name, once.mapped());
    }
    return true;
  }

  bool Reject(const XmlRecord& found, const std::string& problem, Record& record) const {
    const Tolerance& tolerance = request_.tolerance;
    if (tolerance.mode == ParseMode::kFailFast) records_.FailAtLine(found.line, problem);
    if (tolerance.report) tolerance.report(found.line, SpellXml(found.element), problem);
    if (corrupt_) record.values[*corrupt_] = Value::String(SpellXml(found.element));
    return tolerance.mode == ParseMode::kPermissive;
  }

  const XmlSettings& settings_;
  const RecordRequest request_;
  const std::optional<size_t> corrupt_;
  XmlRequest conversion_;
  XmlRecords records_;
  bool told_fault_ = false;
};

class XmlFiles final : public RecordFormat {
 public:
  XmlFiles(Options& options, const FormatContext& context, Dialect dialect)
      : settings_{
            context.store,
            XmlRules::From(options, context.time_zone, dialect),
            {TakeRowTag(options, /*is_required=*/true), false, options.Take("encoding", "charset")},
            CorruptColumn(options),
            options.Take("singleVariantColumn")},
        context_(context) {
    settings_.parser.drops_prefixes = settings_.rules.drops_prefixes;
    settings_.rules.infers_types &= context.infers_types;
    if (!options.TakeBool("multiLine").value_or(true)) Unsupported("multiLine = false for XML");
    TakeInertOptions(options);
  }

  Schema InferSchema(const Schema& /*known*/, ParseMode mode) const override {
    if (settings_.variant_column) return {{*settings_.variant_column, DataType::Variant()}};
    std::vector<XmlShape> shapes(context_.locations.size());
    context_.engine->pool()->ForEach(shapes.size(), [&](size_t file) {
      XmlRecords records(settings_, context_.locations[file]);
      YieldPoint pause;
      CancelPoint cancel(context_);
      while (const std::optional<XmlRecord> record = records.Next()) {
        pause.Pass();
        cancel.Pass();
        shapes[file].AddRecord(record->element, settings_.rules);
      }
      if (!records.fault()) return;
      if (!settings_.is_spark() || mode != ParseMode::kPermissive) records.FailAtFault();
      shapes[file].AddRecord({.children = {{settings_.corrupt.name()}}}, settings_.rules);
    });
    XmlShape merged;
    for (XmlShape& shape : shapes) merged.Merge(std::move(shape));
    return merged.Fields(settings_.rules);
  }

  void CheckSchema(const Schema& schema) const override {
    if (settings_.is_spark()) settings_.corrupt.Find(schema);
    CheckXmlReadable(DataType::Struct(schema));
    if (!settings_.variant_column) return;
    const std::optional<size_t> index = FindField(schema, *settings_.variant_column);
    if (!index || !schema[*index].type.Is(TypeKind::kVariant)) {
      FailOption("singleVariantColumn", *settings_.variant_column,
                 "the name of a VARIANT column of the schema");
    }
  }

  std::unique_ptr<RecordReader> Open(const std::string& location,
                                     RecordRequest request) const override {
    return std::make_unique<XmlReader>(settings_, location, std::move(request));
  }

 private:
  XmlSettings settings_;
  const FormatContext context_;
};

}  // namespace

std::shared_ptr<const RecordFormat> XmlFormat(Options& options, const FormatContext& context) {
  return std::make_shared<XmlFiles>(options, context, Dialect::kFile);
}

std::shared_ptr<const RecordFormat> SparkXmlFormat(Options& options, const FormatContext& context) {
  return std::make_shared<XmlFiles>(options, context, Dialect::kSpark);
}

}  // namespace lochan::engine::files

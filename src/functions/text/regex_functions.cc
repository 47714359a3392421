#include "core/error.h"
#include "functions/last_compiled.h"
#include "functions/text/families.h"
#include "functions/text/quick_regex.h"
#include "functions/text/regex.h"
#include "functions/text/utf8.h"
#include "plan/expr_builders.h"
#include "plan/unbounded_kernel.h"

namespace lochan::engine {
namespace {

// A kernel's scratch state for its pattern. Only a constant is worth compiling twice.
class Searches {
 public:
  explicit Searches(const ExprPtr& pattern) {
    const Value* value = LiteralValue(pattern);
    if (value != nullptr && !value->is_null()) quick_ = QuickRegex::Compile(value->AsString());
  }

  // `function` takes a QuickRegex or a Regex that is ready to search, and may be called with both.
  auto Run(std::string_view text, std::string_view pattern, const auto& function) {
    if (quick_) {
      quick_->Start(text);
      auto result = function(*quick_);
      if (!quick_->gave_up()) return result;
    }
    Regex& regex = patterns_.Get(pattern);
    regex.Start(text);
    return function(regex);
  }

 private:
  std::optional<QuickRegex> quick_;
  LastCompiled<Regex> patterns_;
};

// A kernel over a text, the pattern and `Rest`, from a function of a search and `Rest`.
template <typename... Rest>
Kernel Searching(const ExprPtr& pattern, auto function) {
  return UnboundedKernel{
      Scalar([function, searches = Searches(pattern)](
                 std::string_view text, std::string_view source, Rest... rest) mutable {
        return searches.Run(text, source, [&](auto& regex) { return function(regex, rest...); });
      })};
}

// The text that a constant pattern stands for, if it has no operators.
std::optional<std::string> PlainText(const ExprPtr& pattern) {
  const Value* value = LiteralValue(pattern);
  if (value == nullptr || value->is_null()) return std::nullopt;
  std::string text;
  bool escaped = false;
  for (const char c : value->AsString()) {
    if (escaped ? IsAsciiAlphanumeric(c) : IsAnyOf(c, ".$|()[{^?*+")) return std::nullopt;
    escaped = !escaped && c == '\\';
    if (!escaped) text += c;
  }
  return escaped || text.empty() ? std::nullopt : std::optional(text);
}

ExprPtr Rlike(const FunctionCall& call) {
  const ExprPtr pattern = TextArgument(call, 1);
  if (const std::optional<std::string> plain = PlainText(pattern)) {
    return Native("contains", {TextArgument(call, 0), StringConstant(*plain)}, DataType::Boolean());
  }
  return Apply(Searching(pattern, [](auto& regex) { return regex.Find(); }),
               {TextArgument(call, 0), pattern}, DataType::Boolean());
}

std::string CheckedGroup(const auto& regex, int64_t number) {
  if (number < 0 || number > regex.group_count()) {
    Fail("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX",
         "The group index must be from 0 to {}, but is {}. Group 0 is the whole match.",
         regex.group_count(), number);
  }
  return std::string(regex.Group(number));
}

constexpr auto kExtract = [](auto& regex, int64_t group) {
  return regex.Find() ? CheckedGroup(regex, group) : "";
};

constexpr auto kExtractAll = [](auto& regex, int64_t group) {
  std::vector<Value> found;
  while (regex.Find()) found.push_back(Value::String(CheckedGroup(regex, group)));
  return Value::List(std::move(found));
};

constexpr auto kFirstMatch = [](auto& regex) {
  std::string match = kExtract(regex, 0);
  return match.empty() ? std::nullopt : std::optional(std::move(match));
};

constexpr auto kCountMatches = [](auto& regex) {
  int64_t count = 0;
  while (regex.Find()) ++count;
  return count;
};

// Spark takes a group, and ignores it. It counts UTF-16 units.
constexpr auto kMatchPosition = [](auto& regex, int64_t /*group*/) -> int64_t {
  if (!regex.Find()) return 0;
  const auto before = regex.Slice(0, regex.match_start());
  const auto pairs = std::ranges::count_if(before, [](unsigned char byte) { return byte >= 0xF0; });
  return static_cast<int64_t>(CountCodePoints(before)) + pairs + 1;
};

// After the dollar sign: {name}, or as many digits as name a group.
std::optional<int64_t> TakeGroupReference(std::string_view& rest, const auto& regex) {
  if (const size_t end = rest.find('}'); rest.starts_with('{') && end != std::string_view::npos) {
    return regex.GroupNumber(std::exchange(rest, rest.substr(end + 1)).substr(1, end - 1));
  }
  std::optional<int64_t> number;
  for (; !rest.empty() && IsAsciiDigit(rest[0]); rest.remove_prefix(1)) {
    const int64_t longer = number.value_or(0) * 10 + (rest[0] - '0');
    if (longer > regex.group_count()) break;
    number = longer;
  }
  return number;
}

void AppendReplacement(std::string& out, std::string_view replacement, const auto& regex) {
  for (std::string_view rest = replacement; !rest.empty();) {
    const char c = rest[0];
    rest.remove_prefix(1);
    if (c != '\\' && c != '$') {
      out += c;
    } else if (c == '\\' && !rest.empty()) {
      out += rest[0];
      rest.remove_prefix(1);
    } else if (const std::optional<int64_t> group = TakeGroupReference(rest, regex)) {
      out += regex.Group(*group);
    } else {
      Fail("INVALID_REGEXP_REPLACE",
           "The replacement {} names a group that the pattern lacks, or ends in a backslash. Put a "
           "backslash before a literal $ or backslash.",
           QuoteString(replacement));
    }
  }
}

constexpr auto kReplace = [](auto& regex, std::string_view replacement) {
  std::string result;
  result.reserve(regex.length());
  int64_t copied = 0;
  for (; regex.Find(); copied = regex.match_end()) {
    result += regex.Slice(copied, regex.match_start());
    AppendReplacement(result, replacement, regex);
    CheckTextSize(std::ssize(result));
  }
  result += regex.Slice(copied, regex.length());
  return result;
};

Kernel ReplacingFrom() {
  return UnboundedKernel{Scalar(
      [patterns = LastCompiled<Regex>()](std::string_view text, std::string_view pattern,
                                         std::string_view replacement, int64_t position) mutable {
        Regex& regex = patterns.Get(pattern);
        regex.Start(text);
        if (position > regex.length()) return std::string(text);
        regex.SkipTo(position - 1);
        return kReplace(regex, replacement);
      })};
}

ExprPtr ResolveReplace(const FunctionCall& call) {
  const Value position = call.Has(3) ? call.ConstantAs(3, DataType::Int()) : Value::Int(1);
  if (!position.is_null() && position.AsInt() < 1) {
    Fail("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
         "Cannot resolve \"{}\": the position must be at least 1.", call.Describe());
  }
  std::vector<ExprPtr> args = {TextArgument(call, 0), TextArgument(call, 1), TextArgument(call, 2)};
  if (position == Value::Int(1)) {
    return Apply(Searching<std::string_view>(args[1], kReplace), args, DataType::String());
  }
  args.push_back(Constant(position, DataType::Int()));
  return Apply(ReplacingFrom(), std::move(args), DataType::String());
}

// Whether another piece may be cut off, leaving room for the rest.
bool HasRoom(const std::vector<Value>& pieces, int64_t limit) {
  return limit <= 0 || std::ssize(pieces) < limit - 1;
}

// An empty separator splits into characters.
Value SplitAtText(std::string_view text, std::string_view separator, int64_t limit) {
  std::vector<Value> pieces;
  while (HasRoom(pieces, limit)) {
    const size_t end = separator.empty() ? SkipCharacters(text, 1) : text.find(separator);
    if (end >= text.size()) break;
    pieces.push_back(Value::String(std::string(text.substr(0, end))));
    text.remove_prefix(end + separator.size());
  }
  pieces.push_back(Value::String(std::string(text)));
  return Value::List(std::move(pieces));
}

Value SplitAtMatches(auto& regex, int64_t limit) {
  std::vector<Value> pieces;
  int64_t start = 0;
  const auto cut = [&](int64_t end) {
    pieces.push_back(Value::String(std::string(regex.Slice(start, end))));
  };
  for (; HasRoom(pieces, limit) && regex.Find(); start = regex.match_end()) {
    if (regex.match_end() > 0) cut(regex.match_start());
  }
  cut(regex.length());
  return Value::List(std::move(pieces));
}

Kernel Splitting(const ExprPtr& pattern) {
  if (const std::optional<std::string> plain = PlainText(pattern)) {
    return Scalar([plain](std::string_view text, std::string_view /*source*/, int64_t limit) {
      return SplitAtText(text, *plain, limit);
    });
  }
  return UnboundedKernel{Scalar([searches = Searches(pattern)](std::string_view text,
                                                               std::string_view source,
                                                               int64_t limit) mutable {
    if (source.empty()) return SplitAtText(text, "", limit);
    return searches.Run(text, source, [&](auto& regex) { return SplitAtMatches(regex, limit); });
  })};
}

ExprPtr ResolveSplit(const FunctionCall& call) {
  const ExprPtr pattern = TextArgument(call, 1);
  return Apply(Splitting(pattern), {TextArgument(call, 0), pattern, IntArgument(call, 2, -1)},
               DataType::Array(DataType::String()));
}

Resolver WithGroup(auto function, const DataType& type) {
  return [=](const FunctionCall& call) {
    const std::vector<ExprPtr> args = {TextArgument(call, 0), TextArgument(call, 1),
                                       IntArgument(call, 2, 1)};
    return Apply(Searching<int64_t>(args[1], function), args, type);
  };
}

Resolver WithoutGroup(auto function, const DataType& type) {
  return [=](const FunctionCall& call) {
    const std::vector<ExprPtr> args = {TextArgument(call, 0), TextArgument(call, 1)};
    return Apply(Searching(args[1], function), args, type);
  };
}

}  // namespace

void RegisterRegexFunctions(FunctionRegistry& registry) {
  const DataType text = DataType::String();
  registry.AddScalar("rlike regexp regexp_like", 2, 2, Rlike);
  registry.AddScalar("regexp_extract", 2, 3, WithGroup(kExtract, text));
  registry.AddScalar("regexp_extract_all", 2, 3, WithGroup(kExtractAll, DataType::Array(text)));
  registry.AddScalar("regexp_instr", 2, 3, WithGroup(kMatchPosition, DataType::Int()));
  registry.AddScalar("regexp_substr", 2, 2, WithoutGroup(kFirstMatch, text));
  registry.AddScalar("regexp_count", 2, 2, WithoutGroup(kCountMatches, DataType::Int()));
  registry.AddScalar("regexp_replace", 3, 4, ResolveReplace);
  registry.AddScalar("split", 2, 3, ResolveSplit);
}

}  // namespace lochan::engine

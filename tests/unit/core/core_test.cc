#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/calendar.h"
#include "core/datetime_text.h"
#include "core/decimal.h"
#include "core/error.h"
#include "core/field_index.h"
#include "core/floating.h"
#include "core/json.h"
#include "core/predicate.h"
#include "core/text.h"
#include "core/types.h"

namespace lochan {
namespace {

std::string Rounded(std::string_view text, int precision, int scale,
                    Rounding rounding = Rounding::kHalfUp) {
  const std::optional<Int128> unscaled = ToUnscaled(*ScanDecimal(text), precision, scale, rounding);
  return unscaled ? FormatDecimal(*unscaled, scale) : "overflow";
}

TEST(Error, ShowsItsClassAndFirstPosition) {
  const Error error = Error("A.B", "Cause.").At({2, 3}).At({9, 9});
  EXPECT_STREQ(error.what(), "[A.B] Cause. (line 2, column 3)");
  EXPECT_TRUE(error.Is("A"));
  EXPECT_FALSE(Error("AB", "").Is("A"));
}

TEST(Decimal, RoundsTextExactly) {
  EXPECT_EQ(Rounded("-1.005", 5, 2), "-1.01");
  EXPECT_EQ(Rounded("2.5", 5, 0, Rounding::kHalfEven), "2");
  EXPECT_EQ(Rounded("2.5001", 5, 0, Rounding::kHalfEven), "3");
  EXPECT_EQ(Rounded("0.0009", 5, 2), "0.00");
  EXPECT_EQ(Rounded("0.0009", 5, 2, Rounding::kCeiling), "0.01");
  EXPECT_EQ(Rounded("0E-10", 5, 2), "0.00");
  EXPECT_EQ(Rounded("12e2", 6, 2), "1200.00");
  EXPECT_EQ(Rounded("99.995", 4, 2), "overflow");
  EXPECT_EQ(Rounded(std::string(38, '9'), 38, 0), std::string(38, '9'));
  EXPECT_FALSE(ScanDecimal("1.2.3"));
  EXPECT_FALSE(Rescale(1000, 0, 4, 1));
  EXPECT_EQ(FormatDecimal(*Rescale(-125, 2, 4, 1), 1), "-1.3");
}

TEST(Floating, FollowsJava) {
  EXPECT_EQ(FormatDouble(1e7), "1.0E7");
  EXPECT_EQ(FormatDouble(9999999), "9999999.0");
  EXPECT_EQ(FormatDouble(0.001), "0.001");
  EXPECT_EQ(FormatDouble(-1.5e-4), "-1.5E-4");
  EXPECT_EQ(FormatDouble(-0.0), "-0.0");
  EXPECT_EQ(FormatFloat(0.1F), "0.1");
  EXPECT_EQ(ParseDouble(" 1.5d "), 1.5);
  EXPECT_EQ(ParseDouble("-inf"), -INFINITY);
  EXPECT_EQ(ParseDouble("1e999"), INFINITY);
  EXPECT_EQ(ParseDouble("1e-999"), 0);
  EXPECT_FALSE(ParseDouble("1,5"));
}

TEST(DatetimeText, ReadsWhatSparksCastReads) {
  EXPECT_EQ(FormatDate(*ParseDate("2024-2-9 anything")), "2024-02-09");
  EXPECT_EQ(FormatDate(*ParseDate("-0044")), "-0044-01-01");
  EXPECT_EQ(FormatDate(*ParseDate("123456-03-01")), "+123456-03-01");
  EXPECT_FALSE(ParseDate("2023-02-29"));
  EXPECT_FALSE(ParseDate("24-01-01"));
  EXPECT_EQ(FormatTimestamp(*ParseTimestamp("1970-01-01T00:59:59.5+01:00", {})),
            "1969-12-31 23:59:59.5");
  EXPECT_EQ(FormatTimestamp(10 * kMicrosPerSecond), "1970-01-01 00:00:10");
  EXPECT_EQ(FormatIsoTimestamp(-1, 3), "1969-12-31T23:59:59.999");
}

TEST(TimeZone, ResolvesGapsAndOverlapsAsJavaDoes) {
  const TimeZone oslo = TimeZone::Get("Europe/Oslo");
  EXPECT_EQ(FormatTimestamp(*ParseTimestamp("2024-03-31 02:30:00", oslo)), "2024-03-31 01:30:00");
  EXPECT_EQ(FormatTimestamp(*ParseTimestamp("2024-10-27 02:30:00", oslo)), "2024-10-27 00:30:00");
  EXPECT_EQ(TimeZone::Get("UTC-5:30").OffsetSecondsAt(0), -19800);
  EXPECT_FALSE(TimeZone::Parse("Mars/Olympus"));
}

TEST(Json, KeepsNumbersAndOrder) {
  const std::string text = R"({"b":[1.50,123456789012345678901234567890,null],"a":"x\n\""})";
  EXPECT_EQ(Json::Parse(text)->Dump(), text);
  for (const char* bad : {"", "1,2", "{\"a\":}", "01", "nul", "1]", "[1", "1] [2"}) {
    EXPECT_FALSE(Json::Parse(bad)) << bad;
  }
}

TEST(Text, SuggestsTheNearestNameFirst) {
  EXPECT_EQ(DidYouMean("salry", {"id", "salary"}),
            " Did you mean one of the following? [`salary`, `id`].");
  EXPECT_TRUE(EqualsIgnoreCase("Ærø", "æRØ"));
  EXPECT_EQ(MakeValidUtf8("a\xFF"), "a\uFFFD");
}

TEST(DataType, SpellsItselfAsSparkDoes) {
  const DataType type =
      DataType::Struct({{"a b", DataType::Map(DataType::String(), DataType::Decimal(5, 2))}});
  EXPECT_EQ(type.ToString(), "struct<a b:map<string,decimal(5,2)>>");
  EXPECT_EQ(type.ToSql(), "STRUCT<`a b`: MAP<STRING, DECIMAL(5,2)>>");
}

TEST(FieldIndex, AnswersAsFindFieldDoes) {
  const std::vector<std::string> names = {"a", "A", "ab", "aB", "AB", "é", "É", "k", "\u212A", ""};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 200; ++round) {
    Schema schema;
    for (int i = 0; i < round % 8; ++i) {
      schema.push_back({names[random() % names.size()], DataType::Long()});
    }
    const FieldIndex index(schema);
    for (const std::string& name : names) ASSERT_EQ(index.Find(name), FindField(schema, name));
  }
}

TEST(Value, OrdersNanLast) {
  EXPECT_LT(Value::Double(INFINITY), Value::Double(NAN));
  EXPECT_EQ(Value::Double(NAN), Value::Double(NAN));
  EXPECT_EQ(Value::Double(-0.0).Hash(), Value::Double(0.0).Hash());
}

TEST(Predicate, AnUnknownSideMakesOnlyOrUnknown) {
  const Predicate known = Predicate::IsNull({"a"});
  EXPECT_TRUE(Predicate::Or({known, Predicate::Unknown()}).is_unknown());
  EXPECT_EQ(Predicate::And({known, Predicate::Unknown()}).kind, Predicate::Kind::kIsNull);
}

}  // namespace
}  // namespace lochan

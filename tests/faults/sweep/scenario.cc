#include "scenario.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "core/text.h"
#include "faulty_store.h"
#include "support/seeded.h"

namespace lochan::faults {
namespace {

struct Totals : std::map<std::string, int64_t> {
  ~Totals() {
    for (const auto& [what, count] : *this) fmt::print("{}: {}\n", what, count);
  }
};

void Require(Client& client, const Steps& steps) {
  for (const Step& step : steps) step.run(client);
}

bool IsAbsence(const Error& error) {
  return error.Is("TABLE_OR_VIEW_NOT_FOUND") || error.Is("SCHEMA_NOT_FOUND") ||
         error.Is("UNRESOLVED_ROUTINE") || error.Is("DELTA_MISSING_DELTA_TABLE") ||
         error.Is("DELTA_PATH_DOES_NOT_EXIST") || error.Is("EVENT_LOG_UNAVAILABLE") ||
         error.Is("PATH_NOT_FOUND");
}

}  // namespace

Step::Step(const std::string& statement)
    : run([statement](Client& client) { return client.Sql(statement); }) {}

void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }

std::optional<Error> Attempt(Client& client, const Steps& steps) {
  try {
    Require(client, steps);
    return std::nullopt;
  } catch (const Error& error) {
    client.Sql("ROLLBACK");
    return error;
  }
}

std::vector<Call> CallsOf(const Steps& action, const Image& start, int64_t age_millis) {
  const auto store = std::make_shared<FaultyStore>(StoreOf(start, age_millis));
  Client client(store);
  EXPECT_FALSE(Attempt(client, action));
  return store->calls();
}

Judge::Judge(const Scenario& scenario) : scenario_(scenario) {
  Client builder(StoreOf({}, scenario.setup_age_millis));
  Require(builder, scenario.setup);
  start_ = ImageOf(builder.store());

  const auto memory = StoreOf(start_);
  const auto watched = std::make_shared<FaultyStore>(memory);
  watched->after_change = [&] {
    Image image = ImageOf(*memory);
    if (moments_.empty() || image != moments_.back()) moments_.push_back(std::move(image));
  };
  Client client(watched);
  Require(client, scenario.action);
  old_ = Look(start_);
  new_ = Look(ImageOf(*memory));
  EXPECT_NE(old_, new_) << "The probes do not show what the action does.";
}

View Judge::Look(const Image& image) const {
  if (!old_.empty() && image == start_) return old_;
  Client client(StoreOf(image));
  View view;
  for (const Step& probe : scenario_.probes) {
    try {
      view.push_back(probe.run(client));
    } catch (const Error& error) {
      if (!IsAbsence(error)) ADD_FAILURE() << "A reader fails: " << error.what();
      view.emplace_back("absent");
    }
  }
  return view;
}

View Judge::ForgiveLostEvents(View view) const {
  const auto number = [](const std::string& text) { return ParseInt64(text).value_or(0); };
  for (size_t i = 0; i < view.size(); ++i) {
    if (scenario_.probes[i].is_tally && number(view[i]) < number(new_[i])) view[i] = new_[i];
  }
  return view;
}

bool Judge::IsPassedThrough(size_t probe, const std::string& value) const {
  if (value == old_[probe] || value == new_[probe]) return true;
  for (size_t i = 0; i < moments_.size(); ++i) {
    if (i == views_of_moments_.size()) views_of_moments_.push_back(Look(moments_[i]));
    if (views_of_moments_[i][probe] == value) return true;
  }
  return false;
}

void Judge::CheckWhole(const View& view) const {
  if (scenario_.promise == Promise::kAtomic) {
    if (view != new_) EXPECT_EQ(view, old_) << "It is neither old nor new.";
    return;
  }
  const View seen = ForgiveLostEvents(view);
  for (size_t i = 0; i < seen.size(); ++i) {
    EXPECT_TRUE(IsPassedThrough(i, seen[i])) << "No commit of a sound run gives " << seen[i];
  }
}

void Judge::CheckOutcome(const View& view, const std::optional<Error>& error) const {
  if (!error) {
    EXPECT_EQ(view, new_) << "It reported success.";
    return;
  }
  const bool admits_effect = error->error_class().ends_with("_STATE_UNKNOWN") ||
                             error->message().find("is dropped, but") != std::string::npos ||
                             error->message().find("The write took effect") != std::string::npos ||
                             error->message().find("may have taken effect") != std::string::npos;
  if (scenario_.promise == Promise::kResumable || admits_effect) return CheckWhole(view);
  EXPECT_EQ(view, old_) << "It reported " << error->what();
}

void Judge::CheckRerun(Client& client, const View& view) const {
  if (scenario_.promise == Promise::kAtomic && view == new_) return;
  const auto error = Attempt(client, scenario_.rerun.empty() ? scenario_.action : scenario_.rerun);
  ASSERT_FALSE(error) << "The rerun fails: " << error->what();
  EXPECT_EQ(Look(ImageOf(client.store())), new_) << "The rerun ends wrong.";
}

void Judge::CheckRecovery(const Image& image) const {
  const View view = Look(image);
  CheckWhole(view);
  Client client(StoreOf(image));
  CheckRerun(client, view);
}

std::vector<size_t> Choose(size_t count, size_t quick_size) {
  std::vector<size_t> chosen(count);
  std::iota(chosen.begin(), chosen.end(), 0);
  if (testing::IsLongRun() || count <= quick_size) return chosen;
  const std::string test = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  std::ranges::shuffle(chosen, std::mt19937_64(testing::Seed() + std::hash<std::string>()(test)));
  chosen.resize(quick_size);
  return chosen;
}

void Count(const std::string& what) {
  static Totals totals;
  ++totals[what];
}

}  // namespace lochan::faults

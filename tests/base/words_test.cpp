#include "base/words.h"

#include "base/text.h"
#include "tests/support/catch.h"

namespace words_test {

using base::Cuts;

TEST_CASE("words are cut at gaps and humps, and lose their case and accents") {
  const auto cut = [](std::string_view text, Cuts cuts) { return base::join(base::words_in(text, cuts), " "); };
  CHECK(cut("_myAPIKey2x", Cuts::gaps) == "myapikey2x");
  CHECK(cut("_myAPIKey2x", Cuts::humps) == "my apikey2x");
  CHECK(cut("_myAPIKey2x", Cuts::all) == "my api key x");
  CHECK(cut("CONTRASEÑA—Łódź, Straße cafe\u0301", Cuts::all) == "contrasena lodz strasse cafe");
  CHECK(cut("ΟΔΌΣ Йод 주문 が\xFFx", Cuts::humps) == "οδοσ йод 주문 が x");
}

TEST_CASE("a noun and its plural have one stem") {
  for (const char* pair : {"order orders", "category categories", "status statuses", "address addresses", "sku skus",
                           "bus buses", "analysis analyses", "day days", "movie movies", "survey surveys"}) {
    const std::vector<std::string> words = base::words_in(pair);
    CHECK(base::stem_of(words[0]) == base::stem_of(words[1]));
  }
}

}  // namespace words_test

#include "server/admin/init/secrets.h"

#include "base/text.h"
#include "base/words.h"

namespace admin {
namespace {

using base::Words;

// A flag, a time or a choice from a list, such as password_changed_at, only tells of a secret.
bool can_hold_a_secret(const Column& column) {
  return !base::contains(std::string_view("BDTE"), column.category) && column.values.empty();
}

bool names_a_secret_number(const Words& words) {
  static const base::WordList whole("pin otp cvv cvc ssn iban");
  static const base::WordList parts("cardnumber creditcardno securitycode bankaccountnumber socialsecurity passcode");
  return words.has(whole) || words.holds(parts) || words.last() == "password" || words.last() == "secret";
}

bool names_a_secret_text(const Words& words) {
  static const base::WordList whole(
      "pwd pass secret secrets token tokens jwt salt hash hashed digest totp encrypted crypted ciphertext dsn cookie "
      "cookies mnemonic headers");
  static const base::WordList parts(
      "password passwd passphrase contrasena credential apikey privatekey privkey accesskey secretkey signingkey "
      "encryptionkey licensekey sessionkey authkey sessiondata backupcode recoverycode resetcode verificationcode "
      "authcode authorizationcode connectionstring databaseurl webhookurl securityanswer authheader "
      "authorizationheader");
  return words.has(whole) || words.holds(parts) || words.last().ends_with("token") ||
         words.last().ends_with("secret") || words.joined() == "creditcard";
}

// As api_keys.value is: the table's name says what the column's does not.
bool is_the_content_of_a_secret(const Words& table, const Words& words, const Column& column) {
  static const base::WordList secrets(
      "key keys apikey apikeys token tokens accesstoken refreshtoken secret secrets credential credentials password "
      "passwords session sessions otp otps");
  static const base::WordList contents("value key code data content body payload raw plaintext sess sid");
  if (!secrets.contains(table.last())) return false;
  if (contents.contains(words.last())) return true;
  return table.last().starts_with("session") && column.category == 'S' &&
         base::is_any_of(words.joined(), {"id", "sessionid"});
}

// A history keeps whole rows of other tables, and a queue the arguments of its jobs, with any secret among them.
bool is_a_copy_of_other_data(const Words& table, const Words& words) {
  static const base::WordList anywhere(
      "objectchanges auditedchanges changedfields logdata rowdata serializeddata olddata newdata oldvalues newvalues "
      "oldrecord oldrow newrow");
  static const base::WordList histories("version versions audit audits history logentry");
  static const base::WordList of_a_history("object changes record before after");
  static const base::WordList of_a_job("handler args arguments serializedparams");
  const std::string name = words.joined();
  return anywhere.contains(name) || (table.has(histories) && of_a_history.contains(name)) ||
         (base::is_any_of(table.last(), {"job", "jobs"}) && of_a_job.contains(name));
}

bool is_a_bank_account(const Words& table, const Words& words) {
  static const base::WordList of_money("bank payment payout");
  return words.joined() == "accountnumber" && table.has(of_money);
}

}  // namespace

SecretFinder::SecretFinder(const Relations& relations, const std::vector<Id>& drafted) : relations_(relations) {
  for (const auto& [id, relation] : relations.by_id) things_.emplace(Words(relation.name.name).last());
  const std::set<Id> listed(drafted.begin(), drafted.end());
  for (const auto& [id, relation] : relations.by_id) add_named(relation, listed);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const auto& [id, relation] : relations.by_id) has_grown |= add_descendants(relation);
  }
}

Names SecretFinder::secrets_of(const Relation& relation) const {
  Names secrets;
  for (const Column& column : relation.columns) {
    if (secrets_.contains({relation.name, column.name})) secrets.push_back(column.name);
  }
  return secrets;
}

// A partition, a parent or a composite type may not have been read. Its name and its columns' names count all the same.
void SecretFinder::add_named(const Relation& relation, const std::set<Id>& drafted) {
  for (const Column& column : relation.columns) {
    const policy::ColumnLineage* traced = relation.lineage.column(column.name);
    const bool is_named = is_named_as_one(relation, column);
    if (is_named || (!column.readable && drafted.contains(relation.id))) secrets_.insert({relation.name, column.name});
    if (traced == nullptr) continue;
    for (const policy::RelationColumn& source : traced->sources) {
      if (relations_.find(source.relation) != nullptr) continue;
      if (is_named_as_one({.name = source.relation}, {.name = source.column, .category = 'S'})) secrets_.insert(source);
    }
    // What one view calls a secret, another must not show. A table's own entry speaks for itself.
    for (const policy::ScanColumn& origin : traced->origins) {
      const policy::RelationColumn stored = relation.lineage.scans.named(origin);
      const Relation* table = relations_.find(stored.relation);
      if (is_named && !drafted.empty() && (table == nullptr || !drafted.contains(table->id))) secrets_.insert(stored);
    }
    for (const auto& [table, relative] : relation.lineage.relatives) {
      if (table != relation.name || relation.lineage.not_inherited.contains({relative, column.name})) continue;
      if (is_named_as_one({.name = relative, .foreign_keys = relation.foreign_keys}, column))
        secrets_.insert({relative, column.name});
    }
  }
}

bool SecretFinder::add_descendants(const Relation& relation) {
  const policy::Lineage& lineage = relation.lineage;
  const std::size_t before = secrets_.size();
  for (const policy::ColumnLineage& column : lineage.columns) {
    if (column.sources.empty() && lineage.relatives.empty()) continue;
    if (std::ranges::any_of(lineage.descent_of(column),
                            [&](const auto& source) { return secrets_.contains(source); })) {
      secrets_.insert({relation.name, column.name});
    }
  }
  return secrets_.size() > before;
}

bool SecretFinder::is_named_as_one(const Relation& relation, const Column& column) const {
  static const base::WordList about_one("id ids type kind count status scope scopes algorithm attempts length");
  if (!can_hold_a_secret(column)) return false;
  const Words table(relation.name.name);
  const Words words(column.name);
  if (column.category != 'N' && is_the_content_of_a_secret(table, words, column)) return true;
  if (about_one.contains(words.last())) return false;
  if (names_a_secret_number(words) || is_a_bank_account(table, words)) return true;
  return column.category != 'N' &&
         (names_a_secret_text(words) || is_a_secret_key(relation, column) || is_a_copy_of_other_data(table, words));
}

// stripe_key is one. customer_key, beside a table of customers, is a warehouse's way to say customer_id.
bool SecretFinder::is_a_secret_key(const Relation& relation, const Column& column) const {
  static const base::WordList harmless(
      "sort cache idempotency public foreign primary surrogate natural unique business partition group date lookup "
      "translation object storage file meta config setting option row record");
  const Words words(column.name);
  if (words.size() < 2 || words.last() != "key" || harmless.contains(words.last(1))) return false;
  const auto has_it = [&](const ForeignKey& key) { return base::contains(key.columns, column.name); };
  if (std::ranges::any_of(relation.foreign_keys, has_it)) return false;
  return std::ranges::none_of(base::with_plurals(std::string(words.last(1))),
                              [&](const std::string& thing) { return things_.contains(thing); });
}

}  // namespace admin

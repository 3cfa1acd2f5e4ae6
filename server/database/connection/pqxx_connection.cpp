#include "server/database/connection/pqxx_connection.h"

#include <libpq-fe.h>
#include <pqxx/pqxx>
#include <utility>
#include "server/database/connection/failure.h"

namespace database {

#if PQXX_VERSION_MAJOR >= 7

struct PqxxConnection::Adopted {
  explicit Adopted(PGconn* handle) : connection(pqxx::connection::seize_raw_connection(handle)) {}

  pqxx::result execute(const std::string& sql, const Parameters& parameters) {
    pqxx::params bound;
    bound.append_multi(parameters);
    return pqxx::nontransaction(connection).exec(sql, bound);
  }

  pqxx::connection connection;
};

#else

// Release 6 cannot seize a connection, but asks a policy for one. This has one to give, once.
class AdoptingPolicy final : public pqxx::connectionpolicy {
 public:
  explicit AdoptingPolicy(PGconn* open) : connectionpolicy(""), open_(open) {}

  handle do_startconnect(handle current) override {
    return current != nullptr ? current : std::exchange(open_, nullptr);
  }

 private:
  PGconn* open_;
};

class AdoptingConnection final : public pqxx::connection_base {
 public:
  explicit AdoptingConnection(AdoptingPolicy& policy) : connection_base(policy) {
    init();
    // It would otherwise reconnect in mid-transaction, and go on in a session that can write.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    inhibit_reactivation(true);
#pragma GCC diagnostic pop
  }
  ~AdoptingConnection() { close(); }
};

struct PqxxConnection::Adopted {
  explicit Adopted(PGconn* handle) : policy(handle), connection(policy) {}

  pqxx::result execute(const std::string& sql, const Parameters& parameters) {
    const std::vector<const char*> bound = pointers_to(parameters);
    return pqxx::nontransaction(connection).exec_params(sql, pqxx::prepare::make_dynamic_params(bound));
  }

  AdoptingPolicy policy;
  AdoptingConnection connection;
};

#endif

namespace {

SqlFailure failure_with(std::string state, const std::exception& error) {
  const std::string message = error.what();
  return {std::move(state), message.substr(0, message.find('\n'))};
}

// libpqxx reports some states by the exception's type alone.
template <class Work>
pqxx::result translating_errors(const Work& work) {
  try {
    return work();
  } catch (const pqxx::insufficient_privilege& error) {
    throw failure_with("42501", error);
  } catch (const pqxx::serialization_failure& error) {
    throw failure_with("40001", error);
  } catch (const pqxx::deadlock_detected& error) {
    throw failure_with("40P01", error);
  } catch (const pqxx::sql_error& error) {
    throw failure_with(error.sqlstate().empty() ? std::string(connection_lost) : error.sqlstate(), error);
  } catch (const pqxx::failure& error) {
    throw failure_with(connection_lost, error);
  }
}

}  // namespace

PqxxConnection::PqxxConnection(pg_conn* handle) : adopted_(std::make_unique<Adopted>(handle)) {}

PqxxConnection::~PqxxConnection() = default;

std::vector<Row> PqxxConnection::query(const std::string& sql, const Parameters& parameters) {
  return Row::all_of(translating_errors([&] { return adopted_->execute(sql, parameters); }));
}

void PqxxConnection::run_script(const std::string& sql) {
  translating_errors([&] { return pqxx::nontransaction(adopted_->connection).exec(sql); });
}

}  // namespace database

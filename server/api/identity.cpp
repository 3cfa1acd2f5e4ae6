#include "server/api/identity.h"

#include "server/service/service.h"

namespace api {

Identity Identity::local(const policy::Catalog& catalog) { return {service::local_caller(catalog).actor}; }

service::Caller Identity::as_caller(const policy::Catalog& catalog) const {
  service::Caller caller{.actor = actor, .client = client, .scopes = scopes};
  // Read for each call, since a reload can add a tenant or name another variable for it.
  if (catalog.tenant) caller.tenant = tenant ? *tenant : database::environment(catalog.tenant->env);
  return caller;
}

}  // namespace api

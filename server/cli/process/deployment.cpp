#include "server/cli/process/deployment.h"

#include "server/demo/sample_database.h"

namespace cli {

Deployment::Deployment(const Options& options, settings::Configuration& configuration, const Lifetime& lifetime)
    : supervisor_(lifetime, [this] { demo_.reset(); }),
      demo_(options.demo ? demo::start_sample_database(configuration, options.allow_actions) : nullptr) {}

}  // namespace cli

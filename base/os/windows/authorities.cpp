// libpq, for sslrootcert=system, and the HTTP client both ask OpenSSL for its default authorities, and on Windows it
// has none. The linker sends that call here (--wrap, in cmake/System.cmake).
#include <openssl/ssl.h>

#include <cstdlib>

extern "C" int __real_SSL_CTX_set_default_verify_paths(SSL_CTX* context);

extern "C" int __wrap_SSL_CTX_set_default_verify_paths(SSL_CTX* context) {
  if (std::getenv("SSL_CERT_FILE") != nullptr || std::getenv("SSL_CERT_DIR") != nullptr) {
    return __real_SSL_CTX_set_default_verify_paths(context);
  }
  return SSL_CTX_load_verify_store(context, "org.openssl.winstore:");
}

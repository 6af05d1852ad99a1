#include "server/transport/tls.h"

#include <openssl/err.h>
#include <string.h>

static bool fail(const char *setting, const char *path, Error *error)
{
    const unsigned long code = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return error_set(error, "%s: %s: %s", setting, path, reason ? reason : "not usable");
}

static bool require_client_certificates(SSL_CTX *context, const char *path, Error *error)
{
    if (SSL_CTX_load_verify_file(context, path) != 1)
        return fail("tls.client_ca", path, error);
    SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(path));
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    return true;
}

/* A connection that ends without close_notify is harmless, since frames have lengths and calls an
 * End. Sessions are not resumed, so that a reloaded authority applies to every new connection. */
static bool configure(SSL_CTX *context, const Config *config, Error *error)
{
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION |
                                     SSL_OP_NO_TICKET | SSL_OP_CLEANSE_PLAINTEXT);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_default_passwd_cb_userdata(context, (char *)""); /* never prompt for one */
    if (SSL_CTX_use_certificate_chain_file(context, config->tls.certificate) != 1)
        return fail("tls.certificate", config->tls.certificate, error);
    if (SSL_CTX_use_PrivateKey_file(context, config->tls.key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1)
        return fail("tls.key", config->tls.key, error);
    return !*config->tls.client_ca ||
           require_client_certificates(context, config->tls.client_ca, error);
}

static void replace(Tls *tls, SSL_CTX *context)
{
    pthread_mutex_lock(&tls->mutex);
    SSL_CTX_free(tls->context);
    tls->context = context;
    pthread_mutex_unlock(&tls->mutex);
}

bool tls_load(Tls *tls, const Config *config, Error *error)
{
    if (!*config->tls.certificate)
        return true;
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context)
        return error_set(error, "cannot set up TLS");
    if (!configure(context, config, error)) {
        SSL_CTX_free(context);
        return false;
    }
    replace(tls, context);
    return true;
}

SSL *tls_accept(Tls *tls)
{
    pthread_mutex_lock(&tls->mutex);
    SSL *state = SSL_new(tls->context);
    pthread_mutex_unlock(&tls->mutex);
    return state;
}

void tls_clear(Tls *tls)
{
    replace(tls, NULL);
}

#include "server/transport/tls.h"

#include <openssl/err.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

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
    /* Each listed authority is trusted, whether or not it is a root. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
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

/* Refuses a chain that clients would refuse for its dates, and finds its earliest expiry. */
static bool check_dates(SSL_CTX *context, int64_t *expiry_seconds, Error *error)
{
    STACK_OF(X509) *chain = NULL;
    SSL_CTX_get0_chain_certs(context, &chain);
    *expiry_seconds = INT64_MAX;
    for (int i = -1; i < MAX(sk_X509_num(chain), 0); i++) {
        const X509 *certificate =
            i < 0 ? SSL_CTX_get0_certificate(context) : sk_X509_value(chain, i);
        const bool early = X509_cmp_current_time(X509_get0_notBefore(certificate)) >= 0;
        struct tm date = {0};
        ASN1_TIME_to_tm(early ? X509_get0_notBefore(certificate) : X509_get0_notAfter(certificate),
                        &date);
        char text[32];
        strftime(text, sizeof text, "%F %T UTC", &date);
        const int64_t seconds = timegm(&date);
        if (early || seconds <= time(NULL))
            return error_set(error, "certificate %d of the chain %s %s", i + 2,
                             early ? "is not valid until" : "expired at", text);
        *expiry_seconds = MIN(*expiry_seconds, seconds);
    }
    return true;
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
    int64_t expiry_seconds = 0;
    if (!configure(context, config, error) ||
        !(check_dates(context, &expiry_seconds, error) ||
          error_wrap(error, "tls.certificate: %s", config->tls.certificate))) {
        SSL_CTX_free(context);
        return false;
    }
    replace(tls, context);
    tls->expiry_seconds = expiry_seconds;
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

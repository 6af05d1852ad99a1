#include "client/lib/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <sys/socket.h>

#include "common/base/memory.h"

struct Tls {
    SSL_CTX *context;
    BIO_METHOD *socket_method;
    char server_name[256];
};

static const char *take_reason(void)
{
    const unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return reason ? reason : "the connection was closed";
}

static int socket_write(BIO *bio, const char *bytes, int size)
{
    const ssize_t sent = send(*(int *)BIO_get_data(bio), bytes, (size_t)size, MSG_NOSIGNAL);
    BIO_clear_retry_flags(bio);
    if (sent < 0 && errno == EAGAIN)
        BIO_set_retry_write(bio);
    return (int)sent;
}

static int socket_read(BIO *bio, char *bytes, int size)
{
    const ssize_t got = recv(*(int *)BIO_get_data(bio), bytes, (size_t)size, 0);
    BIO_clear_retry_flags(bio);
    if (got < 0 && errno == EAGAIN)
        BIO_set_retry_read(bio);
    return (int)got;
}

static long socket_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static bool load_files(SSL_CTX *context, const TimbreOptions *options, Error *error)
{
    const char *authorities = options->tls_ca_file, *certificate = options->tls_certificate_file;
    const char *key = options->tls_key_file ? options->tls_key_file : certificate;
    if (authorities ? !SSL_CTX_load_verify_file(context, authorities)
                    : !SSL_CTX_set_default_verify_paths(context))
        return error_set(error, "%s: %s", authorities ? authorities : "the system's authorities",
                         take_reason());
    if (!certificate)
        return !key || error_set(error, "a TLS key needs its certificate");
    if (!SSL_CTX_use_certificate_chain_file(context, certificate))
        return error_set(error, "%s: no usable certificate: %s", certificate, take_reason());
    if (!SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM))
        return error_set(error, "%s: no key for the certificate: %s", key, take_reason());
    return true;
}

static bool configure(Tls *tls, const TimbreOptions *options, Error *error)
{
    const char *name = options->tls_server_name ? options->tls_server_name : "";
    if (!memccpy(tls->server_name, name, 0, sizeof tls->server_name))
        return error_set(error, "the TLS server name is too long");
    ERR_clear_error();
    tls->context = SSL_CTX_new(TLS_client_method());
    tls->socket_method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "socket without SIGPIPE");
    if (!tls->context || !tls->socket_method ||
        !SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION))
        return error_set(error, "cannot start TLS: %s", take_reason());
    BIO_meth_set_write(tls->socket_method, socket_write);
    BIO_meth_set_read(tls->socket_method, socket_read);
    BIO_meth_set_ctrl(tls->socket_method, socket_control);
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(tls->context,
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    return load_files(tls->context, options, error);
}

Tls *tls_new(const TimbreOptions *options, Error *error)
{
    Tls *tls = memory_new(1, sizeof *tls, error);
    if (tls && !configure(tls, options, error)) {
        tls_free(tls);
        return NULL;
    }
    return tls;
}

void tls_free(Tls *tls)
{
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    BIO_meth_free(tls->socket_method);
    free(tls);
}

static bool expect_name(SSL *session, const char *name)
{
    SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name))
        return true;
    return SSL_set1_host(session, name) && SSL_set_tlsext_host_name(session, name);
}

SSL *tls_session_new(const Tls *tls, int *fd, const char *host, Error *error)
{
    SSL *session = SSL_new(tls->context);
    BIO *bio = BIO_new(tls->socket_method);
    if (!session || !bio || !expect_name(session, *tls->server_name ? tls->server_name : host)) {
        error_format(error, "cannot start TLS: %s", take_reason());
        BIO_free(bio);
        SSL_free(session);
        return NULL;
    }
    BIO_set_data(bio, fd);
    BIO_set_init(bio, 1);
    SSL_set_bio(session, bio, bio);
    SSL_set_connect_state(session);
    return session;
}

bool tls_explain(const SSL *session, Error *error)
{
    const long verdict = SSL_get_verify_result(session);
    const bool plain_peer = ERR_GET_REASON(ERR_peek_error()) == SSL_R_WRONG_VERSION_NUMBER;
    const char *reason = take_reason();
    if (verdict != X509_V_OK)
        return error_set(error, "its certificate is not trusted: %s",
                         X509_verify_cert_error_string(verdict));
    return error_set(error, "TLS: %s", plain_peer ? "the server does not use it" : reason);
}

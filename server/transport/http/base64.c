#include "server/transport/http/base64.h"

#include <openssl/evp.h>

/* OpenSSL counts the padding as bytes. */
Span base64_decode(Span text, uint8_t *bytes, size_t room)
{
    int size = text.size / 4 * 3 <= room ? EVP_DecodeBlock(bytes, text.bytes, (int)text.size) : -1;
    for (size_t i = 1; size > 0 && i <= 2 && text.bytes[text.size - i] == '='; i++)
        size--;
    return size < 0 ? (Span){0} : (Span){bytes, (size_t)size};
}

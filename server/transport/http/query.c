#include "server/transport/http/query.h"

#include <event2/http.h>
#include <string.h>

/* A "+" is a space in a query, and itself in a path. The caller frees the result. */
static char *decode(Span encoded, bool in_query, Error *error)
{
    size_t size = 0;
    char *copy = strndup((const char *)encoded.bytes, encoded.size);
    char *text = copy ? evhttp_uridecode(copy, in_query, &size) : NULL;
    free(copy);
    if (text && wire_text_span(text) == size)
        return text;
    error_format(error, text ? "the URL's parameters must be UTF-8 text without control characters"
                             : "out of memory");
    free(text);
    return NULL;
}

bool query_visit(const Http *http, ParameterVisit visit, void *context, Error *error)
{
    Span rest = span_of_text(http->head);
    span_take(&rest, http_path(http).size + 1);
    bool sound = true;
    for (; sound && rest.size; span_take(&rest, 1)) {
        const size_t name_bytes = strcspn((const char *)rest.bytes, "=&");
        Span pair = span_take(&rest, strcspn((const char *)rest.bytes, "&"));
        if (!pair.size)
            continue;
        char *name = decode(span_take(&pair, name_bytes), true, error);
        span_take(&pair, 1);
        char *value = name ? decode(pair, true, error) : NULL;
        sound = value && visit(context, name, value, error);
        free(name);
        free(value);
    }
    return sound;
}

bool segment_visit(const char *name, Span segment, ParameterVisit visit, void *context,
                   Error *error)
{
    char *value = decode(segment, false, error);
    const bool sound = value && visit(context, name, value, error);
    free(value);
    return sound;
}

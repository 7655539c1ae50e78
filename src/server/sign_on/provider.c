/* Requests to the provider. Nothing is kept from one sign-in to the next, so a new key or address counts at
 * once on every engine, and so does the withdrawal of a key. */
#include "server/sign_on/visit.h"

#include "base/hiding.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "effects/oauth.h"

#define ANSWER_MAX_BYTES MIB

enum { QUOTE_MAX_BYTES = 300 };

struct answer {
    long status;
    json_t *body; /* NULL unless it is a JSON object */
};

/* The room is taken beforehand, as nothing may escape through libcurl. */
static size_t receive(char *bytes, size_t size, size_t count, void *context) {
    struct buffer *received = context;
    if (size * count > ANSWER_MAX_BYTES - received->length)
        return 0;
    buffer_add(received, bytes, size * count);
    return size * count;
}

static int is_unwanted(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_get, (void)got, (void)to_send, (void)sent;
    const struct visit *visit = context;
    return *visit->is_stopping || visit->call->is_abandoned;
}

static void free_transfer(void *transfer) {
    curl_easy_cleanup(transfer);
}

static void free_headers(void *headers) {
    curl_slist_free_all(headers);
}

static CURL *prepare(struct visit *visit, const char *url, const char *authorization, const char *form) {
    if (!visit->transfer)
        arena_defer(visit->arena, free_transfer, visit->transfer = allocated(curl_easy_init()));
    CURL *transfer = visit->transfer;
    struct curl_slist *headers = allocated(curl_slist_append(NULL, "Accept: application/json"));
    arena_defer(visit->arena, free_headers, headers);
    if (authorization)
        allocated(curl_slist_append(headers, arena_format(visit->arena, "Authorization: %s", authorization)));
    trust_apply(visit->trust, transfer);
    if (curl_easy_setopt(transfer, CURLOPT_URL, url) != CURLE_OK)
        allocated(NULL);
    if (form)
        curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, form);
    curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(transfer, CURLOPT_TIMEOUT_MS, (long)MAX_OF(visit->deadline_ms - steady_clock_ms(), 1));
    curl_easy_setopt(transfer, CURLOPT_XFERINFOFUNCTION, is_unwanted);
    curl_easy_setopt(transfer, CURLOPT_XFERINFODATA, visit);
    curl_easy_setopt(transfer, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer, CURLOPT_QUICK_EXIT, 1L); /* or a timeout would wait for a slow name server */
    curl_easy_setopt(transfer, CURLOPT_USERAGENT, "tarry/" TARRY_VERSION);
    return transfer;
}

static bool ask(struct visit *visit, const char *url, const char *authorization, const char *form,
                struct answer *answer) {
    struct buffer received = {.arena = visit->arena};
    char complaint[CURL_ERROR_SIZE] = "";
    buffer_reserve(&received, ANSWER_MAX_BYTES);
    CURL *transfer = prepare(visit, url, authorization, form);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, &received);
    curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, complaint);
    CURLcode result = curl_easy_perform(transfer);
    curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &answer->status);
    curl_easy_reset(transfer);
    if (result == CURLE_WRITE_ERROR)
        return visit_refuse(visit, CAUSE_SETUP, "the answer of %s is over the limit of 1 MiB", url);
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return visit_refuse(visit, CAUSE_SETUP, "the certificate of %s is not trusted (%s); see --ca-file",
                            url, *complaint ? complaint : curl_easy_strerror(result));
    if (result != CURLE_OK)
        return visit_refuse(visit, CAUSE_UNREACHABLE, "%s cannot be reached: %s", url,
                            *complaint ? complaint : curl_easy_strerror(result));
    if (answer->status >= 500 || answer->status == 429)
        return visit_refuse(visit, CAUSE_UNREACHABLE, "%s answered with the status %ld", url, answer->status);
    json_t *body = value_try_parse(visit->arena, buffer_text(&received), received.length);
    answer->body = json_is_object(body) ? body : NULL;
    return true;
}

static json_t *fetch(struct visit *visit, const char *url, const char *authorization) {
    struct answer answer = {0};
    if (!ask(visit, url, authorization, NULL, &answer))
        return NULL;
    if (answer.status == 200 && answer.body)
        return answer.body;
    visit_refuse(visit, CAUSE_SETUP,
                 "%s answered with the status %ld, and not with the document that is needed", url,
                 answer.status);
    return NULL;
}

static const char *encoded(struct arena *arena, const char *text) {
    struct buffer out = {.arena = arena};
    text_add_percent_encoded(&out, text);
    return buffer_text(&out);
}

static const char *client_authorization(struct visit *visit) {
    return basic_authorization(visit->arena, encoded(visit->arena, visit->settings->client_id),
                               encoded(visit->arena, visit->settings->client_secret));
}

const char *provider_quote(struct visit *visit, const char *text) {
    struct hiding hiding = {visit->arena};
    if (visit->settings->client_secret) {
        hiding_add(&hiding, visit->settings->client_secret);
        hiding_add(&hiding, client_authorization(visit) + strlen("Basic "));
    }
    char *line = text_trim(visit->arena, hiding_apply(&hiding, text));
    line[strcspn(line, "\r\n")] = '\0';
    return text_shorten(visit->arena, line, QUOTE_MAX_BYTES);
}

const char *provider_complaint(struct visit *visit, const json_t *answer) {
    const char *description = value_text_or_empty(answer, "error_description");
    return provider_quote(visit, arena_format(visit->arena, "%s%s%s", value_text_or_empty(answer, "error"),
                                              *description ? ": " : "", description));
}

bool provider_discover(struct visit *visit) {
    static const struct {
        const char *name;
        bool is_optional;
    } endpoints[] = {{"authorization_endpoint"},
                     {"token_endpoint"},
                     {"jwks_uri"},
                     {"userinfo_endpoint", true},
                     {"end_session_endpoint", true}};
    const char *wanted = visit->settings->issuer;
    if (!(visit->provider = fetch(visit, arena_format(visit->arena, "%s" DISCOVERY_PATH, wanted), NULL)))
        return false;
    const char *issuer = value_text_or_empty(visit->provider, "issuer");
    if (!text_equal(issuer, wanted) && !text_equal(issuer, arena_format(visit->arena, "%s/", wanted)))
        return visit_refuse(visit, CAUSE_SETUP,
                            "the provider calls itself \"%s\", but the issuer is set to \"%s\"",
                            provider_quote(visit, issuer), wanted);
    for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
        const char *url = value_text_at(visit->provider, endpoints[i].name);
        struct error error;
        if (!url && !endpoints[i].is_optional)
            return visit_refuse(visit, CAUSE_SETUP, "the provider names no %s", endpoints[i].name);
        if (url && !sign_on_check_url(visit->arena, endpoints[i].name, url, &error))
            return visit_refuse(visit, CAUSE_SETUP, "the provider names an address that cannot be used: %s",
                                error.message);
    }
    return true;
}

static const char *form_of(struct arena *arena, const char *const *pairs) {
    struct buffer form = {.arena = arena};
    for (; *pairs; pairs += 2)
        if (pairs[1])
            buffer_format(&form, "%s%s=%s", form.length ? "&" : "", pairs[0], encoded(arena, pairs[1]));
    return buffer_text(&form);
}

const char *provider_link(struct visit *visit, const char *endpoint, const char *const *pairs) {
    const char *url = value_text_at(visit->provider, endpoint);
    return url ? arena_format(visit->arena, "%s%c%s", url, strchr(url, '?') ? '&' : '?',
                              form_of(visit->arena, pairs))
               : NULL;
}

bool provider_lists(const json_t *list, const char *text) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)) &&
            text_equal(json_string_value(json_array_get(list, i)), text))
            return true;
    return false;
}

/* Basic authentication is the standard's default. */
static bool takes_basic(const json_t *provider) {
    const json_t *methods = json_object_get(provider, "token_endpoint_auth_methods_supported");
    return !json_is_array(methods) || provider_lists(methods, "client_secret_basic");
}

json_t *provider_redeem(struct visit *visit, const char *code, const char *verifier) {
    const struct sign_on_settings *settings = visit->settings;
    bool is_basic = settings->client_secret && takes_basic(visit->provider);
    const char *form = form_of(
        visit->arena, (const char *[]){"grant_type", "authorization_code", "code", code, "code_verifier",
                                       verifier, "redirect_uri", settings->console_url, "client_id",
                                       is_basic ? NULL : settings->client_id, "client_secret",
                                       is_basic ? NULL : settings->client_secret, NULL});
    struct answer answer = {0};
    if (!ask(visit, value_text_at(visit->provider, "token_endpoint"),
             is_basic ? client_authorization(visit) : NULL, form, &answer))
        return NULL;
    if (answer.status == 200 && value_text_at(answer.body, "id_token"))
        return answer.body;
    const char *error = value_text_or_empty(answer.body, "error");
    const char *complaint =
        *error ? provider_complaint(visit, answer.body) : arena_format(visit->arena, "%ld", answer.status);
    if (answer.status == 401 || text_equal(error, "invalid_client"))
        visit_refuse(visit, CAUSE_SETUP,
                     "the provider has refused the client (%s); check client_id and TARRY_SIGN_ON_SECRET",
                     complaint);
    else
        visit_refuse(visit, text_equal(error, "invalid_grant") ? CAUSE_STALE : CAUSE_SETUP,
                     "the provider gave no ID token for the code (%s)", complaint);
    return NULL;
}

json_t *provider_fetch(struct visit *visit, const char *endpoint, const char *access_token) {
    if (access_token && strpbrk(access_token, "\r\n")) {
        visit_refuse(visit, CAUSE_SETUP, "the provider's access token has a line break");
        return NULL;
    }
    return fetch(visit, value_text_at(visit->provider, endpoint),
                 access_token ? arena_format(visit->arena, "Bearer %s", access_token) : NULL);
}
